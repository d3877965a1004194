export interface ClientCertificate {
  readonly cert: string;
  readonly key: string;
}

export interface Credential {
  /** The value of the Authorization header. */
  readonly authorization?: string;
  readonly certificate?: ClientCertificate;
  /** In milliseconds since the epoch. */
  readonly expiresAt: number;
}

/** Keeps a credential until it expires or is refused. However many requests wait, one fetch runs. */
export class CredentialCache {
  private held: Credential | undefined;
  private fetching: Promise<Credential> | undefined;

  constructor(private readonly fetch: () => Promise<Credential>) {}

  async current(): Promise<Credential> {
    if (this.held && Date.now() < this.held.expiresAt) return this.held;
    this.fetching ??= this.fetch().finally(() => (this.fetching = undefined));
    return (this.held = await this.fetching);
  }

  /** Replaces a credential that the server refused. True if the new one is worth a try. */
  async renew(refused: Credential): Promise<boolean> {
    if (this.held === refused) this.held = undefined;
    const { authorization, certificate } = await this.current();
    return authorization !== refused.authorization || certificate?.cert !== refused.certificate?.cert;
  }
}
