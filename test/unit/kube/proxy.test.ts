import { expect, test } from 'vitest';
import { chooseProxy } from '../../../src/kube/config/proxy.ts';

const PROXY = 'http://proxy.test:3128/';
const choose = (server: string, env: NodeJS.ProcessEnv, configured?: string) =>
  chooseProxy(new URL(server), configured, env)?.href;

test.each([
  ['api.example.test', '*', true],
  ['api.example.test', 'example.test', true],
  ['api.example.test', 'other.test, .EXAMPLE.test', true],
  ['api.example.test', '*.example.test', true],
  ['example.test', '.example.test', false],
  ['badexample.test', 'example.test', false],
  ['example.test:6443', 'example.test:6443', true],
  ['example.test', 'example.test:6443', false],
  ['192.0.2.7', '192.0.2.0/24', true],
  ['192.0.2.7', '192.0.2.7:443', true],
  ['192.0.2.7', '198.51.100.0/24,2.7,192.0.2.0/99,,', false],
  ['[2001:db8::7]', '2001:db8::/32', true],
  ['[2001:db8::7]', '[2001:db8:0::7]:443', true],
  ['localhost', '', true],
  ['127.0.0.2', '', true],
  ['[::1]', '', true],
])('%s under NO_PROXY=%s goes direct: %s', (host, NO_PROXY, direct) => {
  expect(choose(`https://${host}`, { HTTPS_PROXY: PROXY, NO_PROXY })).toBe(direct ? undefined : PROXY);
});

test('each scheme has its own variable, and upper case wins', () => {
  expect(choose('https://example.test', { HTTP_PROXY: PROXY })).toBeUndefined();
  expect(choose('http://example.test', { HTTP_PROXY: PROXY, http_proxy: 'other.test' })).toBe(PROXY);
});

test('proxy-url overrules the environment', () => {
  expect(choose('https://localhost', { NO_PROXY: '*' }, PROXY)).toBe(PROXY);
});

test('a bad proxy address is named without its password', () => {
  expect(() => choose('https://example.test', { HTTPS_PROXY: 'ftp://me:secret@proxy.test' })).toThrow(
    /^HTTPS_PROXY is not a proxy address(?!.*secret)/,
  );
});

test('a bare % in a password is escaped, and an escape is left alone', () => {
  const { password } = chooseProxy(new URL('https://example.test'), 'http://me:100%sure%21@proxy.test', {})!;
  expect(decodeURIComponent(password)).toBe('100%sure!');
});
