import type { Entity } from "../../index.js";
import { type Patch, type Renames, rename, sizeOf } from "./patch.js";
import { keyOf } from "./state.js";
import type { EditOptions, EditorOptions } from "./types.js";

/** `resolve` knows at least this many old handles. */
const REMEMBERED_HANDLES = 65_536;

export interface UndoEntry {
  readonly label: string;
  readonly patch: Patch;
  readonly size: number;
}

export type Direction = "undo" | "redo";

const onlySets = (patch: Patch) => patch.every(({ op }) => op === "set");

/** The older values win. */
function mergeInto(older: Patch, newer: Patch): void {
  const known = new Map(older.map(({ entity, parts: [it] }) => [`${entity} ${keyOf(it)}`, it]));
  for (const change of newer) {
    const [part] = change.parts;
    const kept = known.get(`${change.entity} ${keyOf(part)}`);
    if (kept === undefined) older.push(change);
    else if (part.shape.kind !== "object")
      Object.assign(kept.values, { ...part.values, ...kept.values });
  }
}

/** The steps that can be undone and redone, each list with its next one last. */
export class UndoStack {
  readonly undo: UndoEntry[] = [];
  readonly redo: UndoEntry[] = [];
  readonly #successors = new Map<Entity | null, Entity>();
  #size = 0;
  /** That of the newest step, while nothing else has happened. */
  #merge: unknown;

  constructor(private readonly limits: Required<EditorOptions>) {}

  /** The next one first. */
  labels(direction: Direction): string[] {
    return this[direction].map(({ label }) => label).reverse();
  }

  add(patch: Patch, { label = "", merge }: EditOptions): void {
    if (patch.length === 0) return;
    while (this.redo.length > 0) this.#dropped(this.redo.pop());
    const newest = this.undo.at(-1);
    const continues = merge !== undefined && merge === this.#merge && newest !== undefined;
    this.#merge = merge;
    if (continues && onlySets(newest.patch) && onlySets(patch)) {
      this.#dropped(this.undo.pop());
      mergeInto(newest.patch, patch);
      this.#push(this.undo, newest.label, newest.patch);
    } else this.#push(this.undo, label, patch);
  }

  /** The step has been applied, and `inverse` takes it back. An observer may have cleared it. */
  turn(direction: Direction, step: UndoEntry, inverse: Patch): void {
    if (this[direction].at(-1) !== step) return;
    this.#merge = undefined;
    this.#dropped(this[direction].pop());
    this.#push(direction === "undo" ? this.redo : this.undo, step.label, inverse);
  }

  /** A dead handle never comes alive again, so every step must learn the new ones. */
  rename(renames: Renames): void {
    for (const { patch } of [...this.undo, ...this.redo]) rename(patch, renames);
    for (const old of this.#successors.keys()) {
      if (this.#successors.size <= REMEMBERED_HANDLES) break;
      this.#successors.delete(old);
    }
    for (const [old, successor] of renames) this.#successors.set(old, successor);
  }

  successorOf(entity: Entity): Entity | undefined {
    return this.#successors.get(entity);
  }

  resolve(entity: Entity): Entity {
    let newest = entity;
    while (this.#successors.has(newest)) newest = this.#successors.get(newest) as Entity;
    return newest;
  }

  clear(): void {
    this.undo.length = this.redo.length = this.#size = 0;
    this.#merge = undefined;
  }

  /** For when old handles no longer mean what they did. */
  reset(): void {
    this.clear();
    this.#successors.clear();
  }

  /** The newest step stays, whatever its size. The oldest go first, and then the last to redo. */
  #push(list: UndoEntry[], label: string, patch: Patch): void {
    const { maxSteps, maxChanges } = this.limits;
    const step = { label, patch, size: sizeOf(patch) };
    list.push(step);
    this.#size += step.size;
    for (const from of [this.undo, this.redo]) {
      const isOver = () => from.length > maxSteps || this.#size > maxChanges;
      while (isOver() && from.length > 0 && from[0] !== step) this.#dropped(from.shift());
    }
  }

  #dropped(step: UndoEntry | undefined): void {
    this.#size -= step?.size ?? 0;
  }
}
