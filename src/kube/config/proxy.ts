/** Chooses a server's proxy as Go does. client-node reads `proxy-url`, but none of the proxy variables. */
import { BlockList, isIP } from 'node:net';
import { UserError } from '../../util/errors.ts';

/** `proxyUrl` is the cluster's `proxy-url`, which wins over the environment. */
export function chooseProxy(
  server: URL,
  proxyUrl: string | undefined,
  env: NodeJS.ProcessEnv,
): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, 'proxy-url in the kubeconfig');

  const read = (name: string) => env[name] || env[name.toLowerCase()];
  const variable = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const proxy = read(variable);
  if (!proxy) return undefined;

  const host = unbracket(server.hostname);
  const port = Number(server.port || (server.protocol === 'https:' ? 443 : 80));
  const exemptions = ['127.0.0.0/8', '::1', ...(read('NO_PROXY') ?? '').toLowerCase().split(',')];
  if (host === 'localhost' || exemptions.some((rule) => exempts(rule.trim(), host, port))) return undefined;
  return parseProxy(proxy.includes('://') ? proxy : `http://${proxy}`, variable);
}

function parseProxy(text: string, source: string): URL {
  // A password may hold a bare `%`, which the proxy agents would fail to decode.
  const url = URL.parse(text.replaceAll(/%(?![0-9a-f]{2})/gi, '%25'));
  if (url && ['http:', 'https:', 'socks5:', 'socks5h:'].includes(url.protocol)) return url;
  // The value is not shown, since it may hold a password.
  throw new UserError(
    `${source} is not a proxy address; write it as http://, https:// or socks5://HOST:PORT`,
  );
}

/** Whether one entry of NO_PROXY covers the host and port. */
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

/** A URL holds an IPv6 address in brackets. */
export function unbracket(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}
