/** What scripts may rely on: commands, flags, exit codes and the shape of the output. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createGenerator, type Definition, type Schema } from 'ts-json-schema-generator';
import { flagsOf, loadCommands } from '../../src/cli/catalog.ts';
import type { Flag } from '../../src/cli/split.ts';
import { COMMANDS } from '../../src/commands/index.ts';
import { ExitCode } from '../../src/util/errors.ts';
import { ROOT } from '../bundle.ts';

export const INTERFACE_FILE = 'docs/interface.json';
export const SCHEMA_FILE = 'docs/output.schema.json';

export interface Contract {
  readonly interface: {
    readonly exitCodes: Readonly<Record<string, number>>;
    /** Each command's flags, as `describeFlag` puts them. */
    readonly commands: Readonly<Record<string, Readonly<Record<string, readonly string[]>>>>;
  };
  readonly schema: Schema;
}

export function committedContract(): Contract {
  const read = (file: string) => JSON.parse(readFileSync(join(ROOT, file), 'utf8'));
  return { interface: read(INTERFACE_FILE), schema: read(SCHEMA_FILE) };
}

export async function currentContract(): Promise<Contract> {
  const commands = (await loadCommands(COMMANDS)).map((command) => {
    const flags = Object.entries(flagsOf(command)).map(([name, flag]) => [`--${name}`, describeFlag(flag)]);
    return [command.id, Object.fromEntries(flags)];
  });
  const schema = createGenerator({
    path: join(ROOT, 'scripts/reference/output.ts'),
    tsconfig: join(ROOT, 'tsconfig.json'),
    type: 'Output',
    // Fields may be added, so a reader must let unknown ones pass.
    additionalProperties: true,
    skipTypeCheck: true,
  }).createSchema('Output');
  return { interface: { exitCodes: ExitCode, commands: Object.fromEntries(commands) }, schema };
}

/** The promises of `before` that `after` no longer keeps. Additions break none. */
export function brokenPromises(before: Contract, after: Contract): string[] {
  const kept = new Set(promises(after));
  return promises(before).filter((promise) => !kept.has(promise));
}

/** Each entry is something that a command line may depend on. */
function describeFlag(flag: Flag): string[] {
  const option = flag.type === 'option' ? flag : undefined;
  return [
    option ? 'takes a value' : 'is a switch',
    ...(flag.required ? [] : ['is optional']),
    ...(flag.char ? [`is also -${flag.char}`] : []),
    ...(flag.aliases ?? []).map((alias) => `is also --${alias}`),
    ...(option?.multiple ? ['can be repeated'] : []),
    ...(option?.options ?? []).map((value) => `accepts ${value}`),
    ...(flag.default === undefined ? [] : [`defaults to ${JSON.stringify(flag.default)}`]),
  ];
}

function promises({ interface: { exitCodes, commands }, schema }: Contract): string[] {
  const resolve = (node: Definition): Definition =>
    node.$ref ? resolve(schema.definitions?.[node.$ref.replace('#/definitions/', '')] as Definition) : node;
  const alternatives = (node: Definition): Definition[] =>
    (resolve(node).anyOf as Definition[] | undefined)?.flatMap(alternatives) ?? [resolve(node)];

  function shape(path: string, node: Definition): string[] {
    const choices = alternatives(node);
    const types = new Set(choices.flatMap(({ type }) => type ?? 'anything'));
    return [
      `${path} is ${[...types].toSorted().join(' or ')}`,
      ...choices.flatMap(
        ({ const: only, enum: values = only === undefined ? [] : [only], items, properties, required }) => [
          ...values.map((value) => `${path} can be ${JSON.stringify(value)}`),
          ...(items ? shape(`${path}[]`, items as Definition) : []),
          ...(required ?? []).map((name) => `${path}.${name} is always there`),
          ...Object.entries(properties ?? {}).flatMap(([name, field]) =>
            shape(`${path}.${name}`, field as Definition),
          ),
        ],
      ),
    ];
  }

  // Each kind of item stands alone, so that one kind's field cannot cover for another's.
  const { apiVersion, items } = resolve(schema).properties as Record<'apiVersion' | 'items', Definition>;
  const kinds = (items.items as Definition).anyOf as Definition[];
  return [
    ...Object.entries(exitCodes).map(([name, code]) => `exit code ${name} is ${code}`),
    ...Object.entries(commands).flatMap(([verb, flags]) =>
      Object.entries(flags).flatMap(([flag, facts]) => facts.map((fact) => `${verb} ${flag} ${fact}`)),
    ),
    ...shape('apiVersion', apiVersion),
    ...kinds.flatMap((kind) => shape(kind.$ref?.split('/').at(-1) ?? 'item', kind)),
  ];
}
