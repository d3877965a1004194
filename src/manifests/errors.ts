/** Input that cannot be read as manifests. Its message never quotes the input, which may hold passwords. */
export class ManifestError extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

/** An error at an offset in the text. `parseManifests` turns it into a `ManifestError` with a line. */
export class ParseError extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}
