/** The trouble of one Pod, before Pods with the same are joined into a finding. */

import type { FindingId } from '../../model/findings.ts';
import type { RawFinding } from '../../model/results.ts';
import type { Text } from '../../model/text.ts';
import type { Severity } from '../../model/validation.ts';
import { finding } from '../messages/finding.ts';

export interface Cause extends RawFinding {
  /** What Pods with this cause have in common, where their messages may differ. */
  readonly key: string;
}

export const suffix = (message?: string): string => (message ? `: ${message}` : '');

export const podCause = (
  id: FindingId,
  key: string,
  message: string,
  fix: Text,
  severity: Severity = 'error',
): Cause => ({
  ...finding(id, severity, message, fix),
  key,
});
