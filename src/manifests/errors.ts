/** Input that cannot be read as manifests. Its message never quotes the input, which may hold passwords. */
export class ManifestError extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}

/** The same, before its offset in the text has been turned into a line. */
export class Fault extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}
