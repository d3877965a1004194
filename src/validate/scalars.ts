/** What kubectl makes of a scalar: YAML 1.1, but dates and times such as `12:30` stay strings. */
import type { Scalar } from 'yaml';

const NULL_SCALAR = /^(~|null|Null|NULL|)$/;
const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const DECIMAL = /^(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const PREFIXED = /^0(x[\da-f]+|o[0-7]+|b[01]+)$/i;
const TYPED_TAG = /^tag:yaml\.org,2002:(null|bool|int|float)$/;

function resolveNumber(text: string): number {
  const digits = (text.startsWith('.') ? text : text.replaceAll('_', '')).replace(/^[-+]/, '');
  const sign = text.startsWith('-') ? -1 : 1;
  if (/^0[0-7]+$/.test(digits)) return sign * Number.parseInt(digits, 8);
  return DECIMAL.test(digits) || PREFIXED.test(digits) ? sign * Number(digits) : Number.NaN;
}

export function resolveScalar({ source, type, tag }: Scalar.Parsed): string | number | boolean | null {
  if (tag === undefined ? type !== 'PLAIN' : !TYPED_TAG.test(tag)) return source;
  if (NULL_SCALAR.test(source)) return null;
  if (TRUE.test(source)) return true;
  if (FALSE.test(source)) return false;
  const number = /^[-+.\d]/.test(source) ? resolveNumber(source) : Number.NaN;
  return Number.isFinite(number) ? number : source;
}
