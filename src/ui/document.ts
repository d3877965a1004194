export type DocumentFormat = 'json' | 'yaml';

const API_VERSION = 'kubectl-ray/v1';

/** JSON leaves these characters as they are, and a terminal would act on them. */
const UNSAFE = /[\u007f-\u009f\p{Bidi_Control}]/gu;

const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

export const printableJson = (value: object, indent?: number): string =>
  JSON.stringify(value, undefined, indent).replaceAll(UNSAFE, escape);

export const jsonDocument = (items: readonly object[], indent?: number): string =>
  printableJson({ apiVersion: API_VERSION, items }, indent);

async function yamlDocument(items: readonly object[]): Promise<string> {
  const { Document, visit } = await import('yaml');
  // Version 1.1 quotes `yes` and timestamps, which kubectl and most readers would not take for strings.
  const document = new Document(
    { apiVersion: API_VERSION, items },
    { compat: 'yaml-1.1', aliasDuplicateObjects: false },
  );
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'string' && node.value.search(UNSAFE) >= 0) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document.toString({ lineWidth: 0 }).replaceAll(UNSAFE, escape);
}

/** Prints the machine-readable result of any verb. */
export async function printDocument(items: readonly object[], format: DocumentFormat): Promise<void> {
  process.stdout.write(format === 'json' ? `${jsonDocument(items, 2)}\n` : await yamlDocument(items));
}
