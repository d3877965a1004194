/** Cuts a text wherever one JSON object follows another, which kubectl takes without a `---` between them. */
export function* jsonObjectsIn(text: string): Generator<string> {
  let start = 0;
  let depth = 0;
  let quote = '';
  const end = /^(---)?\s*\{/.test(text) ? text.length : 0;
  for (let at = 0; at < end; at++) {
    const character = text[at];
    if (quote) {
      if (character === '\\' && quote === '"') at++;
      else if (character === quote) quote = '';
    } else if (character === '"' || character === "'") {
      quote = character;
    } else if (character === '{') {
      depth++;
    } else if (character === '}' && --depth === 0) {
      if (!/^\s*\{/.test(text.slice(at + 1))) break;
      yield text.slice(start, at + 1);
      start = at + 1;
    }
  }
  yield text.slice(start);
}
