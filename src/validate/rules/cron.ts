import { isDns1035Label } from '../formats.ts';
import { gateRule, type Rule } from '../rule.ts';
import { canFire, parseSchedule } from '../schedule.ts';
import { type CronJob, jobTemplate } from '../subjects.ts';
import { findTimeZone } from '../time-zones.ts';
import { nameLengthRule } from './names.ts';

export const cronRules: readonly Rule<CronJob>[] = [
  gateRule({
    id: 'cron-gate',
    by: { reconciler: '1.6' },
    gate: 'RayCronJob',
    feature: 'a RayCronJob',
    check: ({ root }) => root.get('kind'),
  }),
  nameLengthRule('cron-name-length', 36, { reconciler: '1.7' }),
  {
    id: 'cron-job-names',
    by: { advice: '1.6' },
    message: 'every job will fail, because its name begins with this one and is no DNS-1035 label',
    fix: 'Use lower-case letters, digits and inner hyphens, and begin with a letter.',
    check: ({ name }) => name.field.if(name.text !== '' && !isDns1035Label(name.text)),
  },
  {
    id: 'cron-schedule',
    by: { reconciler: '1.6' },
    message: 'the schedule is not valid',
    fix: 'Use five fields, such as "30 2 * * 1-5", or a descriptor such as "@daily" or "@every 6h".',
    check: ({ spec }) => {
      const at = spec.get('schedule');
      const schedule = parseSchedule(at.text);
      return schedule.type === 'refused' && { at, detail: schedule.reason };
    },
  },
  {
    id: 'cron-schedule-tz',
    by: { reconciler: '1.7' },
    message: 'the schedule names a time zone',
    fix: 'Move it to timeZone.',
    check: ({ spec }) => spec.get('schedule').if(spec.get('schedule').text.includes('TZ')),
  },
  {
    id: 'cron-schedule-never',
    by: { advice: '1.6' },
    message: 'the schedule matches no date',
    fix: 'Use a day that the month has, or suspend: true to hold the jobs back.',
    check: ({ spec }) => {
      const schedule = parseSchedule(spec.get('schedule').text);
      return spec.get('schedule').if(schedule.type === 'calendar' && !canFire(schedule));
    },
  },
  {
    id: 'cron-time-zone',
    by: { reconciler: '1.7' },
    message: 'the time zone is unknown',
    fix: 'Use an IANA name in its exact case, such as Europe/Berlin, or remove timeZone.',
    check: ({ spec }) => {
      const zone = spec.get('timeZone');
      return zone.if(zone.isSet && (zone.text === '' || !findTimeZone(zone.text)));
    },
  },
  {
    id: 'cron-template',
    by: { reconciler: '1.6' },
    message: 'no job will be started while the template is invalid',
    fix: 'Mend the errors in jobTemplate. Annotations do not count there.',
    check: ({ spec, templateViolations }) =>
      spec
        .get('jobTemplate')
        .if(templateViolations.some((each) => each.severity === 'error' && each.enforcer === 'reconciler')),
  },
  {
    id: 'cron-template-shape',
    by: { crd: '1.8' },
    message: 'jobTemplate has no spec',
    fix: 'From KubeRay 1.8 the job goes under jobTemplate.spec. For 1.6 or 1.7, pass --kuberay-version.',
    check: (cronJob) => jobTemplate(cronJob).if(!jobTemplate(cronJob).isSet),
  },
];
