import type { Credential } from './credential.ts';

/**
 * Keeps a credential until it expires or is refused, and loads it once however many requests wait.
 * client-node would run a plugin for each of those requests, and never again after a 401.
 */
export class CredentialCache {
  private cached?: Credential;
  private loading?: Promise<Credential>;

  constructor(private readonly load: () => Promise<Credential>) {}

  async get(): Promise<Credential> {
    if (this.cached && Date.now() < this.cached.expiresAt) return this.cached;
    this.loading ??= this.load().finally(() => (this.loading = undefined));
    return (this.cached = await this.loading);
  }

  /** Replaces a credential that the server refused. Returns whether the new one differs from it. */
  async renew(refused: Credential): Promise<boolean> {
    if (this.cached === refused) this.cached = undefined;
    const { token, certData } = await this.get();
    return token !== refused.token || certData !== refused.certData;
  }
}
