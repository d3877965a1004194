/** Input that cannot be read as manifests. Its message never quotes the input, which may hold passwords. */
export class ManifestError extends Error {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super(message);
  }
}
