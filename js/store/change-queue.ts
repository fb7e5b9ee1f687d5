import { layout } from "../host/addon.js";
import { type Entity, indexOf } from "../schema/entity.js";
import type { ComponentInfo, FieldInfo, Packed } from "../schema/info.js";
import { readWords } from "../schema/packed-words.js";

const { opDespawn, opRemove, opSpawn } = layout;
export const OP_CALLBACK = -1;
export type Payload = readonly Packed[] | (() => void);

/** The changes that one iteration, or one round of observers, has put off, in the order given. */
export class ChangeQueue {
  readonly ops: number[] = [];
  readonly entities: Entity[] = [];
  readonly payloads: Payload[] = [];
  /** Those before this have been applied. */
  next = 0;
  /** The last change to each entity index, by subject. Built only when asked, as most iterations never do. */
  #last: Map<Subject, Map<number, number>> | undefined;
  #indexed = 0;
  #detailed = 0;

  get length(): number {
    return this.ops.length;
  }

  get isEmpty(): boolean {
    return this.next === this.ops.length;
  }

  push(op: number, entity: Entity, payload: Payload): void {
    this.ops.push(op);
    this.entities.push(entity);
    this.payloads.push(payload);
  }

  awaitsSpawn(entity: Entity): boolean {
    return this.#lastChange(entity, SPAWN) >= 0;
  }

  /** Whether the entity will have the component or pair, if a change that still waits decides that. */
  willHave(entity: Entity, info: ComponentInfo, target: number): boolean | undefined {
    const own = this.#lastChange(entity, subjectOf(info, target));
    // Removing all pairs undoes this one, and so does a new target of an exclusive relation.
    const sweeping = target === 0 ? -1 : this.#lastChange(entity, info.id);
    if (sweeping > own) return false;
    return own < 0 ? undefined : this.ops[own] !== opRemove;
  }

  /** The target that a change that waits gives it under an exclusive relation, or 0. */
  lastTarget(entity: Entity, relation: ComponentInfo): number {
    const at = this.#lastChange(entity, relation.id);
    if (at < 0 || this.ops[at] === opRemove) return 0;
    const extras = (this.payloads[at] as readonly Packed[]).flatMap((it) => it.extras);
    return extras.findLast(({ info }) => info.id === relation.id)?.target ?? 0;
  }

  /** Whether a change that waits would undo a write to this field: it gives a value, or takes it away. */
  willOverwrite(entity: Entity, field: FieldInfo): boolean {
    return this.#hasDetail(entity, field.id);
  }

  /** Whether a change that waits despawns it, or adds or removes any of its pairs of this relation. */
  mayUnlink(entity: Entity, relation: ComponentInfo): boolean {
    return this.#hasDetail(entity, DESPAWN) || this.#hasDetail(entity, anyPairOf(relation));
  }

  /** These subjects are asked for still more rarely than the others, and so are indexed apart. */
  #hasDetail(entity: Entity, subject: Subject): boolean {
    while (this.#detailed < this.ops.length) this.#indexDetails(this.#detailed++);
    return this.#lastChange(entity, subject) >= 0;
  }

  #lastChange(entity: Entity, subject: Subject): number {
    for (; this.#indexed < this.ops.length; this.#indexed++) this.#index(this.#indexed);
    const at = this.#last?.get(subject)?.get(indexOf(entity)) ?? -1;
    return at >= this.next && this.entities[at] === entity ? at : -1;
  }

  #index(at: number): void {
    const payload = this.payloads[at];
    if (typeof payload === "function") return;
    const note = (subject: Subject) => this.#note(subject, at);
    if (this.ops[at] === opSpawn) note(SPAWN);
    for (const { components, extras } of payload) {
      for (const info of components) if (info.kind !== "relation") note(info.id);
      for (const { info, target = 0 } of extras) {
        note(subjectOf(info, target));
        if (info.traits.exclusive && this.ops[at] !== opRemove) note(info.id);
      }
    }
  }

  #indexDetails(at: number): void {
    const payload = this.payloads[at];
    if (typeof payload === "function") return;
    const note = (field: FieldInfo) => this.#note(field.id, at);
    if (this.ops[at] === opDespawn) this.#note(DESPAWN, at);
    for (const packed of payload) {
      readWords(packed, note);
      for (const info of packed.components) {
        if (info.kind === "relation") this.#note(anyPairOf(info), at);
        // A new target of an exclusive relation starts from the defaults.
        if (this.ops[at] === opRemove || info.traits.exclusive) info.fields.forEach(note);
      }
    }
  }

  #note(subject: Subject, at: number): void {
    this.#last ??= new Map();
    if (!this.#last.has(subject)) this.#last.set(subject, new Map());
    this.#last.get(subject)?.set(indexOf(this.entities[at]), at);
  }
}

/** A number is a definition's or a field's. */
type Subject = number | string;
const [SPAWN, DESPAWN] = ["spawn", "despawn"];
const anyPairOf = (info: ComponentInfo): Subject => `${info.id} any`;
const subjectOf = (info: ComponentInfo, target: number): Subject =>
  target === 0 ? info.id : `${info.id} ${target}`;
