import { GridCodec } from "../schema/fields/grid.js";
import { typeTextOf } from "../schema/fields/type-text.js";
import { type ComponentInfo, type Packed, packedOf } from "../schema/info.js";
import { otherShape } from "../schema/twins.js";
import { ComponentState, type StateParts } from "./component-state.js";

const TARGET = {
  name: "target",
  kind: "target",
  typeText: '"target"',
  scalar: "f64",
  header: 0,
  holdsEntities: false,
  repeats: 1,
};

function describeNatively({ id, name, kind, storage, traits, fields }: ComponentInfo) {
  const described = fields.map(({ name, codec, initial }) => {
    const unit = codec instanceof GridCodec ? codec.element : codec;
    return {
      name,
      kind: codec.kind,
      typeText: typeTextOf(codec),
      scalar: codec.scalar,
      header: codec.header * codec.Column.BYTES_PER_ELEMENT,
      holdsEntities: codec.holdsEntities,
      initial: [...new Uint8Array(unit.words(initial).buffer, 0, unit.width)],
      repeats: codec.width / unit.width,
    };
  });
  if (storage === "relation") described.push({ ...TARGET, initial: Array(8).fill(0) });
  const { exclusive = false, onTargetDespawn = "clear" } = traits;
  const { version = 0, transient = false, acyclic = false } = traits;
  const saving = { version, transient, acyclic, holdsObjects: kind === "object" };
  return { id, name, storage, exclusive, onTargetDespawn, ...saving, fields: described };
}

/** The definitions that a world has met. */
export class Components {
  readonly byName = new Map<string, ComponentState>();
  /** These lists are by name, so that no order depends on when a world met a definition. */
  readonly sparse: ComponentState[] = [];
  readonly relations: ComponentState[] = [];
  readonly cascading: ComponentState[] = [];
  readonly withObjects: ComponentState[] = [];
  readonly withReferences: ComponentState[] = [];
  /** Whether any observer must hear even of a spawn that has no observed component. */
  areAllObserved = false;
  /** How many observers of structural changes concern each `first` definition or, under `null`, all. */
  readonly #observers = new Map<ComponentInfo | null, number>();
  readonly #byId: (ComponentState | undefined)[] = [];
  /** Whether adding or removing it takes nothing but a record in the journal. */
  readonly isPlain: (boolean | undefined)[] = [];

  constructor(private readonly parts: StateParts) {}

  stateOf(info: ComponentInfo): ComponentState {
    return (info.id < this.#byId.length && this.#byId[info.id]) || this.#register(info);
  }

  infoWithId(id: number): ComponentInfo {
    return (this.#byId[id] as ComponentState).info;
  }

  /** The components of a table. */
  inTable(table: number): ComponentState[] {
    const { components } = this.parts.mirror.table(table);
    return Array.from(components, (id) => this.#byId[id] as ComponentState);
  }

  /** Whether any observer may hear of changes to these, or of despawns. */
  areObserved(infos: readonly ComponentInfo[], withDespawns: boolean): boolean {
    if (this.parts.tell.changing === undefined) return false;
    if (withDespawns || this.areAllObserved) return true;
    for (let at = 0; at < infos.length; at++) if (this.#observers.has(infos[at].first)) return true;
    return false;
  }

  /** Counts an observer in or out. A change to what has any leaves the journal's fast path. */
  countObserver(of: ComponentInfo | null, step: number): void {
    const count = (this.#observers.get(of) ?? 0) + step;
    if (count > 0) this.#observers.set(of, count);
    else this.#observers.delete(of);
    if (count !== Math.max(step, 0)) return;
    this.areAllObserved = this.#observers.has(null);
    for (const { info } of this.byName.values()) this.#classify(info);
  }

  /** Checks what a user gave as bundles, and meets their components. */
  resolve(bundles: readonly unknown[], check: (bundle: unknown) => Packed = packedOf): Packed[] {
    const packed = new Array<Packed>(bundles.length);
    for (let i = 0; i < bundles.length; i++) packed[i] = check(bundles[i]);
    for (let i = 0; i < bundles.length; i++) {
      const { components } = packed[i];
      for (let at = 0; at < components.length; at++) this.stateOf(components[at]);
    }
    return packed;
  }

  #classify(info: ComponentInfo): void {
    const isObserved = this.areAllObserved || this.#observers.has(info.first);
    this.isPlain[info.id] = info.bare.extras.length === 0 && !isObserved;
  }

  #register(info: ComponentInfo): ComponentState {
    if (this.byName.has(info.name)) throw otherShape("world", info.name);
    this.parts.mirror.checkOpen();
    if (info.storage !== "resource")
      this.parts.mirror.change((native) => native.register(describeNatively(info)));
    const state = new ComponentState(info, this.parts);
    this.byName.set(info.name, state);
    this.#byId[info.id] = state;
    this.#classify(info);
    const join = (list: ComponentState[]) =>
      list.splice(list.findLastIndex((other) => other.info.name < info.name) + 1, 0, state);
    if (info.storage === "sparse") join(this.sparse);
    if (info.kind === "relation") join(this.relations);
    if (info.traits.onTargetDespawn === "despawn") join(this.cascading);
    if (info.kind === "object") join(this.withObjects);
    if (info.fields.some(({ codec }) => codec.holdsEntities)) join(this.withReferences);
    this.parts.tell.registered?.(info);
    return state;
  }
}
