/** kubectl's connection flags, parsed, under their own names. */
export interface ConnectionFlags {
  readonly kubeconfig?: string;
  readonly kuberc?: string;
  readonly context?: string;
  readonly cluster?: string;
  readonly user?: string;
  readonly namespace?: string;
  readonly server?: string;
  readonly token?: string;
  readonly username?: string;
  readonly password?: string;
  readonly as?: string;
  readonly 'as-group'?: readonly string[];
  readonly 'as-uid'?: string;
  /** `KEY=VALUE` each. */
  readonly 'as-user-extra'?: readonly string[];
  readonly 'certificate-authority'?: string;
  readonly 'client-certificate'?: string;
  readonly 'client-key'?: string;
  readonly 'insecure-skip-tls-verify'?: boolean;
  readonly 'tls-server-name'?: string;
  /** Milliseconds; 0 for no limit. */
  readonly 'request-timeout'?: number;
  readonly 'disable-compression'?: boolean;
  readonly v?: number;
}
