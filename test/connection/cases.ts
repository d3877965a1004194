/** Kubeconfigs and flags, each with where kubectl ends up under them. */
import type { KeyPair } from './certificates.ts';

export interface World {
  /** `east` and `west` speak TLS, for 127.0.0.1; `named` only for kube.test; `plain` is like `kubectl proxy`. */
  url: Record<'east' | 'west' | 'named' | 'plain' | 'httpProxy' | 'httpsProxy' | 'socksProxy', string>;
  ca: KeyPair;
  namedCa: KeyPair;
  /** The client certificate of `carol`. */
  carol: KeyPair;
  token: Record<'alice' | 'bob', string>;
  /** Everyone in it may do anything. */
  admins: string;
}

export interface Setup {
  /** Under the home directory, which is also the working directory. An object is a kubeconfig. */
  files: Record<string, string | Buffer | object>;
  /** Without KUBECONFIG, it is `config`. */
  env?: Record<string, string | undefined>;
  args?: string[];
}

/** `SERVER NAMESPACE USER`, and `via PROXY` if there is one; or `fails`. */
type Case = [title: string, outcome: string, setUp: (world: World) => Setup];

const EXEC = 'client.authentication.k8s.io/v1';
const base64 = (text: string) => Buffer.from(text).toString('base64');
const viaName = (url: string) => url.replace('127.0.0.1', 'kube.test');
const entries = (key: string, named: Record<string, object>) =>
  Object.entries(named).map(([name, value]) => ({ name, [key]: value }));

/** Two clusters, two users and two contexts; `changes` go into the current context's. */
function config(w: World, changes: { cluster?: object; user?: object; context?: object; top?: object } = {}) {
  const trust = { 'certificate-authority': w.ca.certFile };
  return {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'one',
    clusters: entries('cluster', {
      east: { server: w.url.east, ...trust, ...changes.cluster },
      west: { server: w.url.west, ...trust },
    }),
    users: entries('user', { alice: changes.user ?? { token: w.token.alice }, bob: { token: w.token.bob } }),
    contexts: entries('context', {
      one: { cluster: 'east', user: 'alice', namespace: 'red', ...changes.context },
      two: { cluster: 'west', user: 'bob', namespace: 'blue' },
    }),
    ...changes.top,
  };
}

type Changes = NonNullable<Parameters<typeof config>[1]>;
const using =
  (make: (w: World) => Changes & Partial<Setup>) =>
  (w: World): Setup => {
    const { files, env, args, ...changes } = make(w);
    return { files: { config: config(w, changes), ...files }, env, args };
  };
const flags = (...args: string[]) => using(() => ({ args }));

const exec = (more: object = {}) => ({
  exec: { apiVersion: EXEC, command: './login', interactiveMode: 'Never', ...more },
});
const login = (status: object, check = '') =>
  `#!/bin/sh\n${check}\ncat <<'END'\n${JSON.stringify({ apiVersion: EXEC, kind: 'ExecCredential', status })}\nEND\n`;
const certificate = ({ carol }: World) => ({
  'client-certificate-data': base64(carol.cert),
  'client-key-data': base64(carol.key),
});
const named = (w: World) => ({ server: w.url.named, 'certificate-authority': w.namedCa.certFile });
const behindProxy = (w: World) => ({ ...named(w), server: viaName(w.url.named) });

// prettier-ignore
export const CASES: Case[] = [
  ['the current context', 'east red alice', flags()],
  ['~/.kube/config', 'east red alice', (w) => ({ files: { '.kube/config': config(w) }, env: { KUBECONFIG: '' } })],
  ['--kubeconfig over KUBECONFIG', 'west blue bob', using((w) => ({ files: { other: config(w, { top: { 'current-context': 'two' } }) }, args: ['--kubeconfig', 'other'] }))],
  ['a missing --kubeconfig', 'fails', flags('--kubeconfig=absent')],
  ['--context', 'west blue bob', flags('--context', 'two')],
  ['--cluster and --user', 'west red bob', flags('--cluster=west', '--user=bob')],
  ['-n attached, and repeated', 'east blue alice', flags('-n=green', '-nblue')],
  ['an empty -n and --context', 'east red alice', flags('-n', '', '--context=')],
  ['a context with no namespace', 'east default alice', using(() => ({ context: { namespace: undefined } }))],
  ['an unknown --context', 'fails', flags('--context=three')],
  ['an unknown --cluster', 'fails', flags('--cluster=north')],
  ['an unknown --user', 'fails', flags('--user=dave')],
  ['an unknown current context', 'fails', using(() => ({ top: { 'current-context': 'three' } }))],

  ['the first current-context of a list', 'west blue bob', using(() => ({ files: { first: { 'current-context': 'two' } }, env: { KUBECONFIG: 'first:config' } }))],
  ['the first entry of a name, whole', 'east default bob', using(() => ({ files: { first: { contexts: entries('context', { one: { cluster: 'east', user: 'bob' } }) } }, env: { KUBECONFIG: 'first:config' } }))],
  ['missing, empty and repeated files in a list', 'east red alice', using(() => ({ files: { empty: '' }, env: { KUBECONFIG: 'absent:empty::config:config' } }))],
  ['a damaged file in a list', 'fails', using(() => ({ files: { damaged: 'users: [' }, env: { KUBECONFIG: 'config:damaged' } }))],
  ['one name twice in a file', 'fails', using((w) => ({ top: { users: [...config(w).users, ...config(w).users] } }))],
  ['an unused cluster with no server', 'east red alice', using((w) => ({ top: { clusters: [...config(w).clusters, { name: 'none', cluster: {} }] } }))],
  ['JSON', 'east red alice', (w) => ({ files: { config: JSON.stringify(config(w), undefined, '\t') } })],
  ['UTF-16, as PowerShell writes', 'east red alice', (w) => ({ files: { config: Buffer.from(`\ufeff${JSON.stringify(config(w))}`, 'utf16le') } })],
  ['paths relative to their own file', 'east red carol', (w) => ({
    files: {
      'a/config': config(w, { cluster: { 'certificate-authority': 'ca.crt' }, context: { user: 'carol' } }), 'a/ca.crt': w.ca.cert,
      'b/config': { users: entries('user', { carol: { 'client-certificate': 'c.crt', 'client-key': '../c.key' } }) }, 'b/c.crt': w.carol.cert, 'c.key': w.carol.key,
    },
    env: { KUBECONFIG: 'a/config:b/config' },
  })],
  ['no kubeconfig, only flags', 'west default bob', (w) => ({ files: {}, args: ['-s', w.url.west, '--token', w.token.bob, '--certificate-authority', w.ca.certFile] })],
  ['no kubeconfig, only KUBERNETES_MASTER', 'plain default proxy', () => ({ files: {} })],

  ['--token', 'east red bob', using((w) => ({ args: ['--token', w.token.bob] }))],
  ['a token that is not accepted', 'fails', flags('--token=wrong')],
  ['a relative tokenFile with a final newline', 'east red bob', (w) => ({ files: { 'a/config': config(w, { user: { tokenFile: 'token' } }), 'a/token': `${w.token.bob}\n` }, env: { KUBECONFIG: 'a/config' } })],
  ['tokenFile beside token', 'east red bob', using((w) => ({ user: { token: w.token.alice, tokenFile: 'token' }, files: { token: w.token.bob } }))],
  ['tokenFile beside --token', 'east red bob', using((w) => ({ user: { tokenFile: 'token' }, files: { token: w.token.bob }, args: ['--token', w.token.alice] }))],
  ['a missing tokenFile beside token', 'east red alice', using((w) => ({ user: { token: w.token.alice, tokenFile: 'absent' } }))],
  ['a missing tokenFile', 'fails', using(() => ({ user: { tokenFile: 'absent' } }))],
  ['token-file, which kubectl does not know', 'east red carol', using((w) => ({ user: { ...certificate(w), 'token-file': 'absent' } }))],
  ['a token beside a password', 'fails', flags('--username=alice', '--password=x')],
  ['a client certificate as data', 'east red carol', using((w) => ({ user: certificate(w) }))],
  ['a client certificate by flags', 'east red carol', using((w) => ({ args: ['--client-certificate', w.carol.certFile, '--client-key', w.carol.keyFile] }))],
  ['a client certificate with no key', 'fails', using((w) => ({ user: { 'client-certificate': w.carol.certFile } }))],
  ['a context whose user is missing, with --token', 'east red bob', using((w) => ({ context: { user: 'dave' }, args: ['--token', w.token.bob] }))],
  ['an auth-provider that was removed', 'fails', using(() => ({ user: { 'auth-provider': { name: 'gcp' } } }))],

  ['an exec login, relative to its file', 'east red bob', (w) => ({ files: { 'a/config': config(w, { user: exec() }), 'a/login': login({ token: w.token.bob }) }, env: { KUBECONFIG: 'a/config' } })],
  ['an exec login with args, env and cluster details', 'east red bob', using((w) => ({
    user: exec({ args: ['a b'], env: [{ name: 'WHO', value: 'bob' }], provideClusterInfo: true }),
    cluster: { extensions: [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'ray' } }] },
    files: { login: login({ token: w.token.bob }, `case "$1/$WHO/$KUBERNETES_EXEC_INFO" in 'a b/bob/'*'${w.url.east}'*'"audience":"ray"'*'"interactive":false'*) ;; *) exit 1 ;; esac`) },
  }))],
  ['an exec login that gives a certificate', 'east red carol', using((w) => ({ user: exec(), files: { login: login({ clientCertificateData: w.carol.cert, clientKeyData: w.carol.key }) } }))],
  ['an exec login beside a token', 'east red alice', using((w) => ({ user: { ...exec(), token: w.token.alice }, files: { login: login({}, 'exit 1') } }))],
  ['an exec login that fails', 'fails', using((w) => ({ user: exec(), files: { login: `${login({ token: w.token.bob })}exit 1\n` } }))],
  ['an exec login that needs a terminal', 'fails', using((w) => ({ user: exec({ interactiveMode: 'Always' }), files: { login: login({ token: w.token.bob }) } }))],
  ['an exec login of another version', 'fails', using((w) => ({ user: exec({ apiVersion: `${EXEC}beta1` }), files: { login: login({ token: w.token.bob }) } }))],

  ['--as, --as-group and --as-uid', 'east red zoë', using((w) => ({ args: ['--as=zoë', '--as-group', w.admins, '--as-group=a,b', '--as-uid=7'] }))],
  ['impersonation in the file, with extras', 'east red dave', using((w) => ({ user: { token: w.token.alice, as: 'dave', 'as-groups': [w.admins], 'as-user-extra': { 'example.com/scope': ['a', 'b'] } } }))],
  ["--as over the file's, keeping its groups", 'east red erin', using((w) => ({ user: { token: w.token.alice, as: 'dave', 'as-groups': [w.admins] }, args: ['--as', 'erin'] }))],
  ['--as someone with no rights', 'fails', flags('--as=dave')],
  ['--as-group without --as', 'fails', using((w) => ({ args: ['--as-group', w.admins] }))],

  ['the authority as data', 'east red alice', using((w) => ({ cluster: { 'certificate-authority': undefined, 'certificate-authority-data': base64(w.ca.cert) } }))],
  ['another authority', 'fails', using((w) => ({ args: ['--certificate-authority', w.namedCa.certFile] }))],
  ['no authority', 'fails', using(() => ({ cluster: { 'certificate-authority': undefined } }))],
  ['the authority in SSL_CERT_FILE', 'east red alice', using((w) => ({ cluster: { 'certificate-authority': undefined }, env: { SSL_CERT_FILE: w.ca.certFile } }))],
  ["no authority, and Node's switch for checking none", 'fails', using(() => ({ cluster: { 'certificate-authority': undefined }, env: { NODE_TLS_REJECT_UNAUTHORIZED: '0' } }))],
  ['--insecure-skip-tls-verify', 'named red alice', using((w) => ({ args: ['--server', w.url.named, '--insecure-skip-tls-verify'] }))],
  ['--insecure-skip-tls-verify=false', 'fails', using((w) => ({ args: ['--server', w.url.named, '--insecure-skip-tls-verify=false'] }))],
  ['an authority beside insecure-skip-tls-verify', 'fails', using(() => ({ cluster: { 'insecure-skip-tls-verify': true } }))],
  ['a certificate for another name', 'fails', using((w) => ({ cluster: named(w) }))],
  ['tls-server-name', 'named red alice', using((w) => ({ cluster: { ...named(w), 'tls-server-name': 'kube.test' } }))],
  ['an IP address as tls-server-name', 'east red alice via http()', using((w) => ({ cluster: { server: viaName(w.url.east), 'tls-server-name': '127.0.0.1', 'proxy-url': w.url.httpProxy } }))],
  ['--server, which drops tls-server-name', 'west red alice', using((w) => ({ cluster: { 'tls-server-name': 'kube.test' }, args: ['-s', w.url.west] }))],
  ['a server under a path', 'east/gateway/c-1 red alice', using((w) => ({ cluster: { server: `${w.url.east}/gateway/c-1/` } }))],
  ['plain HTTP, which is given no token', 'plain red proxy', using((w) => ({ args: ['--server', w.url.plain] }))],
  ['a server with no scheme', 'plain red proxy', using((w) => ({ cluster: { server: w.url.plain.replace('http://', '') } }))],
  ['plain HTTP with impersonation', 'plain red dave', using((w) => ({ args: ['--server', w.url.plain, '--as=dave', '--as-group', w.admins] }))],
  ['the flags that change nothing here', 'east red alice', flags('--request-timeout=30', '--disable-compression', '--cache-dir=cache')],

  ['proxy-url, with a password', 'east red alice via http(me:p@ss)', using((w) => ({ cluster: { 'proxy-url': w.url.httpProxy.replace('//', '//me:p%40ss@') } }))],
  ['proxy-url for plain HTTP', 'plain red proxy via http()', using((w) => ({ cluster: { server: w.url.plain, 'proxy-url': w.url.httpProxy } }))],
  ['a SOCKS proxy-url', 'named red alice via socks', using((w) => ({ cluster: { ...behindProxy(w), 'proxy-url': w.url.socksProxy } }))],
  ['a SOCKS proxy-url, to an IP address', 'east red alice via socks', using((w) => ({ cluster: { 'proxy-url': w.url.socksProxy } }))],
  ['a SOCKS proxy-url, to a certificate for another name', 'fails', using((w) => ({ cluster: { ...named(w), 'proxy-url': w.url.socksProxy } }))],
  ['a SOCKS proxy-url, with a client certificate', 'east red carol via socks', using((w) => ({ user: certificate(w), cluster: { 'proxy-url': w.url.socksProxy } }))],
  ["an HTTPS proxy-url, under the cluster's authority", 'east red alice via https', using((w) => ({ cluster: { 'proxy-url': w.url.httpsProxy } }))],
  ['an HTTPS proxy-url, under another authority', 'fails', using((w) => ({ cluster: { ...behindProxy(w), 'proxy-url': w.url.httpsProxy } }))],
  ['HTTPS_PROXY', 'named red alice via http()', using((w) => ({ cluster: behindProxy(w), env: { HTTPS_PROXY: w.url.httpProxy, NO_PROXY: 'other.test,.kube.test' } }))],
  ['https_proxy with no scheme', 'named red alice via http()', using((w) => ({ cluster: behindProxy(w), env: { https_proxy: w.url.httpProxy.replace('http://', '') } }))],
  ['HTTPS_PROXY, which loopback passes by', 'east red alice', using((w) => ({ env: { HTTPS_PROXY: w.url.httpProxy } }))],
];
