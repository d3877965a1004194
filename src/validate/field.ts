import type { Violation } from '../model/validation.ts';
import { isMapping } from '../util/values.ts';

export type Path = Violation['path'];

/**
 * A place in an object that nobody has checked yet. Every place can be read: what is missing, null or of
 * another type reads as unset, so a rule needs no guards and can point at a key that is not there.
 */
export class Field {
  constructor(
    readonly value: unknown,
    private readonly parent?: Field,
    private readonly key: string | number = '',
  ) {}

  get(key: string, second?: string, third?: string): Field {
    const value = isMapping(this.value) && Object.hasOwn(this.value, key) ? this.value[key] : undefined;
    const field = new Field(value, this, key);
    return second === undefined ? field : field.get(second, third);
  }

  get items(): Field[] {
    if (!Array.isArray(this.value)) return [];
    return this.value.map((item, key) => new Field(item, this, key));
  }

  /** The keys of a map, less those that are null: the API server drops them. */
  get keys(): string[] {
    const { value } = this;
    return isMapping(value) ? Object.keys(value).filter((key) => value[key] != null) : [];
  }

  get path(): Path {
    return this.parent ? [...this.parent.path, this.key] : [];
  }

  get isSet(): boolean {
    return this.value != null;
  }

  get isTrue(): boolean {
    return this.value === true;
  }

  /** The string here, or the empty one, as Go reads a string that is not set. */
  get text(): string {
    return typeof this.value === 'string' ? this.value : '';
  }

  /** The number here, or NaN, which fails every comparison. */
  get number(): number {
    return typeof this.value === 'number' ? this.value : Number.NaN;
  }

  numberOr(fallback: number): number {
    return this.isSet ? this.number : fallback;
  }

  /** This field if the condition holds: how a rule says where it is broken. */
  if(condition: boolean): Field | undefined {
    return condition ? this : undefined;
  }

  get ifSet(): Field | undefined {
    return this.if(this.isSet);
  }

  get ifTrue(): Field | undefined {
    return this.if(this.isTrue);
  }

  /** This field if it is a string, list or map with something in it. */
  get ifFilled(): Field | undefined {
    return this.if(this.text !== '' || this.items.length > 0 || this.keys.length > 0);
  }

  /** The items of a list such as `env` or `volumes` that have one of these names. */
  named(...names: readonly string[]): Field[] {
    return this.items.filter((item) => names.includes(item.get('name').text));
  }
}

/** The items whose key an earlier item already has. Items without a key are passed over. */
export function repeats<T>(items: readonly T[], keyOf: (item: T) => string): T[] {
  const seen = new Set<string>();
  return items.filter((item) => {
    const key = keyOf(item);
    const repeated = key !== '' && seen.has(key);
    seen.add(key);
    return repeated;
  });
}
