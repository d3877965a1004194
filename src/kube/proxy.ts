/** Which proxy, if any, leads to a server, by the rules of Go's `http.ProxyFromEnvironment`. */
import { BlockList, isIP } from 'node:net';
import { UserError } from '../util/errors.ts';

const DEFAULT_PORTS: Readonly<Record<string, number>> = {
  'http:': 80,
  'https:': 443,
  'socks5:': 1080,
  'socks5h:': 1080,
};

export function hostAndPort(url: URL): { host: string; port: number } {
  return { host: unbracket(url.hostname), port: Number(url.port || DEFAULT_PORTS[url.protocol]) };
}

/** `configured` is the cluster's `proxy-url`, which the environment cannot overrule. */
export function chooseProxy(
  server: URL,
  configured: string | undefined,
  env: NodeJS.ProcessEnv,
): URL | undefined {
  if (configured) return parseProxy(configured, 'proxy-url in the kubeconfig');

  const read = (name: string) => env[name] || env[name.toLowerCase()];
  const variable = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const proxy = read(variable);
  if (!proxy) return undefined;

  const { host, port } = hostAndPort(server);
  const exemptions = ['127.0.0.0/8', '::1', ...(read('NO_PROXY') ?? '').toLowerCase().split(',')];
  if (host === 'localhost' || exemptions.some((rule) => exempts(rule.trim(), host, port))) return undefined;
  return parseProxy(proxy.includes('://') ? proxy : `http://${proxy}`, variable);
}

function parseProxy(text: string, source: string): URL {
  const url = URL.parse(text);
  if (url && url.protocol in DEFAULT_PORTS) return url;
  // The value is not shown, for it may hold a password.
  throw new UserError(
    `${source} is not a proxy address; write it as http://, https:// or socks5://HOST:PORT`,
  );
}

function exempts(rule: string, host: string, port: number): boolean {
  if (rule === '*') return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(rule) ?? [];
  if (network) return isWithin(host, network, Number(bits));

  const [, named = rule, onlyPort] = /^(\[.+\]|[^:]+):(\d+)$/.exec(rule) ?? [];
  if (!named || (onlyPort && Number(onlyPort) !== port)) return false;
  const name = unbracket(named).replace(/^\*\./, '.');
  if (isIP(name) || isIP(host)) return isWithin(host, name);
  // `example.com` covers itself and its subdomains; `.example.com` only the latter.
  return name.startsWith('.') ? host.endsWith(name) : host === name || host.endsWith(`.${name}`);
}

function isWithin(address: string, network: string, bits?: number): boolean {
  const version = isIP(network);
  const width = version === 4 ? 32 : 128;
  if (!version || isIP(address) !== version || (bits ?? width) > width) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const subnet = new BlockList();
  subnet.addSubnet(network, bits ?? width, family);
  return subnet.check(address, family);
}

function unbracket(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}
