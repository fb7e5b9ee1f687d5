import { type Entity, indexOf } from "../schema/entity.js";
import type { ComponentInfo, Packed } from "../schema/info.js";
import { layout } from "./addon.js";

const { opRemove, opSpawn } = layout;
export const OP_CALLBACK = -1;
export type Payload = readonly Packed[] | (() => void);

/** The changes that one walk has put off, in the order given. */
export class ChangeQueue {
  readonly ops: number[] = [];
  readonly entities: Entity[] = [];
  readonly payloads: Payload[] = [];
  /** Those before this have been applied. */
  next = 0;
  /**
   * For each component, and under `null` for spawns, the last change to each entity index.
   * Built only when asked, since most walks never do.
   */
  readonly #last = new Map<ComponentInfo | null, Map<number, number>>();
  #indexed = 0;

  get isEmpty(): boolean {
    return this.next === this.ops.length;
  }

  push(op: number, entity: Entity, payload: Payload): void {
    this.ops.push(op);
    this.entities.push(entity);
    this.payloads.push(payload);
  }

  awaitsSpawn(entity: Entity): boolean {
    return this.#lastChange(entity, null) !== undefined;
  }

  /** Whether the entity will have the component, if a change that still waits decides that. */
  willHave(entity: Entity, info: ComponentInfo): boolean | undefined {
    const at = this.#lastChange(entity, info);
    return at === undefined ? undefined : this.ops[at] !== opRemove;
  }

  #lastChange(entity: Entity, info: ComponentInfo | null): number | undefined {
    for (; this.#indexed < this.ops.length; this.#indexed++) this.#index(this.#indexed);
    const at = this.#last.get(info)?.get(indexOf(entity));
    return at !== undefined && at >= this.next && this.entities[at] === entity ? at : undefined;
  }

  #index(at: number): void {
    const payload = this.payloads[at];
    if (typeof payload === "function") return;
    const note = (key: ComponentInfo | null) => {
      if (!this.#last.has(key)) this.#last.set(key, new Map());
      this.#last.get(key)?.set(indexOf(this.entities[at]), at);
    };
    if (this.ops[at] === opSpawn) note(null);
    for (const { components } of payload) components.forEach(note);
  }
}
