import { isAlias, isMap, isScalar, type ParsedNode, type YAMLMap, type YAMLSeq } from 'yaml';
import { isMapping } from '../util/values.ts';
import type { Path } from '../validate/field.ts';
import { resolveScalar } from '../validate/scalars.ts';
import { MAX_DEPTH } from '../validate/yaml.ts';
import { ParseError } from './errors.ts';

/** Aliases may repeat this many values in a file, and one more for each of the file's characters. */
const BASE_ALIAS_BUDGET = 100_000;

/** A long string that an alias repeats is checked again each time, so it counts as several values. */
const CHARACTERS_PER_VALUE = 32;

/** A key whose value is lost, because the same key or a merge follows it. */
export interface OverwrittenKey {
  readonly path: Path;
  readonly offset: number;
  readonly by: 'key' | 'merge';
}

interface Anchored {
  readonly value: unknown;
  /** How many values it contains, and how many levels deep it is. */
  readonly size: number;
  readonly height: number;
}

type Offsets = Map<string | number, number>;

/**
 * Turns syntax trees into plain values as kubectl does, and remembers the offset of each key and item.
 * An alias shares its anchor's value, so it costs nothing here; the budget protects the rules that walk it.
 */
export class ValueBuilder {
  private readonly offsets = new WeakMap<object, Offsets>();
  private readonly anchors = new Map<string, Anchored>();
  private readonly path: (string | number)[] = [];
  private overwritten: OverwrittenKey[] = [];
  private size = 0;
  private deepest = 0;
  private aliasBudget: number;

  constructor(textLength: number) {
    this.aliasBudget = BASE_ALIAS_BUDGET + textLength;
  }

  build(node: ParsedNode | null, anchor?: string): { value: unknown; overwritten: OverwrittenKey[] } {
    this.overwritten = [];
    return { value: this.valueOf(node, anchor), overwritten: this.overwritten };
  }

  /** Anchors hold until the end of their document. */
  forgetAnchors(): void {
    this.anchors.clear();
  }

  /** The offset of the path's last key or, if that is missing, of its nearest ancestor that exists. */
  offsetOf(root: unknown, path: Path): number | undefined {
    let offset: number | undefined;
    let value = root;
    for (const key of path) {
      const found = typeof value === 'object' && value ? this.offsets.get(value)?.get(key) : undefined;
      if (found === undefined) break;
      offset = found;
      value = Reflect.get(Object(value), key);
    }
    return offset;
  }

  private valueOf(node: ParsedNode | null, anchor = node?.anchor): unknown {
    if (node === null) return null;
    if (isAlias(node)) return this.expand(node.source, node.range[0]);
    const { size, deepest } = this;
    this.size += 1 + (isScalar(node) ? Math.floor(node.source.length / CHARACTERS_PER_VALUE) : 0);
    this.deepest = this.path.length;
    const value = isScalar(node) ? resolveScalar(node) : isMap(node) ? this.mapOf(node) : this.listOf(node);
    if (anchor) {
      this.anchors.set(anchor, { value, size: this.size - size, height: this.deepest - this.path.length });
    }
    this.deepest = Math.max(deepest, this.deepest);
    return value;
  }

  private expand(name: string, offset: number): unknown {
    const anchored = this.anchors.get(name);
    if (!anchored) {
      throw new ParseError(
        'an alias has no anchor before it; a value that begins with * needs quotes',
        offset,
      );
    }
    this.size += anchored.size;
    this.aliasBudget -= anchored.size;
    this.deepest = Math.max(this.deepest, this.path.length + anchored.height);
    if (this.aliasBudget < 0) throw new ParseError('aliases expand to too many values', offset);
    if (this.deepest > MAX_DEPTH)
      throw new ParseError(`aliases nest more than ${MAX_DEPTH} levels deep`, offset);
    return anchored.value;
  }

  private childOf(key: string | number, node: ParsedNode | null): unknown {
    this.path.push(key);
    const value = this.valueOf(node);
    this.path.pop();
    return value;
  }

  private listOf({ items }: YAMLSeq.Parsed): unknown[] {
    const list = items.map((item, index) => this.childOf(index, item));
    this.offsets.set(list, new Map(items.map((item, index) => [index, item.range[0]])));
    return list;
  }

  private mapOf(node: YAMLMap.Parsed): Record<string, unknown> {
    // Without a prototype, `__proto__` is a key like any other.
    const map: Record<string, unknown> = Object.create(null);
    const offsets: Offsets = new Map();
    const written = new Set<string>();

    const set = (key: string, value: unknown, offset: number, by: OverwrittenKey['by']) => {
      // Replacing what a merge brought in is the purpose of merging, and loses nothing.
      if (written.delete(key)) {
        const at = by === 'key' ? offset : (offsets.get(key) ?? offset);
        this.overwritten.push({ path: [...this.path, key], offset: at, by });
      }
      if (by === 'key') written.add(key);
      map[key] = value;
      offsets.set(key, offset);
    };

    for (const pair of node.items) {
      const offset = (pair.key ?? node).range[0];
      const key = this.valueOf(pair.key);
      if (typeof key === 'object') throw new ParseError('a key is empty, a list or a map', offset);
      if (!(key === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN')) {
        set(String(key), this.childOf(String(key), pair.value), offset, 'key');
        continue;
      }
      // Unlike in the YAML specification, in kubectl a merge also replaces the keys above it.
      for (const source of [this.valueOf(pair.value)].flat().toReversed()) {
        if (!isMapping(source)) throw new ParseError('<< takes a map or a list of maps', offset);
        for (const [name, value] of Object.entries(source)) {
          set(name, value, this.offsetOf(source, [name]) ?? offset, 'merge');
        }
      }
    }
    this.offsets.set(map, offsets);
    return map;
  }
}
