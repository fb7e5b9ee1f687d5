import { EcsError } from "../schema/errors.js";
import { typeTextOf } from "../schema/fields/type-text.js";
import { type ComponentInfo, type Packed, packedOf } from "../schema/info.js";
import { ComponentState } from "./component-state.js";
import type { Entities } from "./entities.js";
import type { Mirror } from "./mirror.js";

const TARGET = {
  name: "target",
  kind: "target",
  typeText: '"target"',
  scalar: "f64",
  header: 0,
  holdsEntities: false,
};

function describeNatively({ id, name, kind, storage, traits, fields }: ComponentInfo) {
  const described = fields.map(({ name, codec, initial }) => ({
    name,
    kind: codec.kind,
    typeText: typeTextOf(codec),
    scalar: codec.scalar,
    header: codec.header * codec.Column.BYTES_PER_ELEMENT,
    holdsEntities: codec.holdsEntities,
    initial: [...new Uint8Array(codec.words(initial).buffer, 0, codec.width)],
  }));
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
  /** Tells whether observers must hear of a component. */
  isObserved: (info: ComponentInfo) => boolean = () => false;
  onRegister: ((state: ComponentState) => void) | undefined;
  readonly #byId: (ComponentState | undefined)[] = [];
  /** Whether adding or removing it takes nothing but a record in the journal. */
  readonly #isPlain: (boolean | undefined)[] = [];

  constructor(
    private readonly mirror: Mirror,
    private readonly entities: Entities,
  ) {}

  stateOf(info: ComponentInfo): ComponentState {
    return (info.id < this.#byId.length && this.#byId[info.id]) || this.#register(info);
  }

  /** The components of a table. */
  inTable(table: number): ComponentState[] {
    return Array.from(
      this.mirror.table(table).components,
      (id) => this.#byId[id] as ComponentState,
    );
  }

  arePlain(infos: readonly ComponentInfo[]): boolean {
    const isPlain = this.#isPlain;
    for (let at = 0; at < infos.length; at++) {
      const { id } = infos[at];
      if (id >= isPlain.length || isPlain[id] !== true) return false;
    }
    return true;
  }

  /** To be called when `isObserved` may have a new answer. */
  reconsider(info: ComponentInfo): void {
    const hasExtras = info.bare.extras.length > 0;
    this.#isPlain[info.id] = !hasExtras && !this.isObserved(info);
  }

  /** Checks what a user gave as bundles, and meets their components. */
  resolve(bundles: readonly unknown[], check: (bundle: unknown) => Packed = packedOf): Packed[] {
    const packed: Packed[] = [];
    for (let i = 0; i < bundles.length; i++) packed.push(check(bundles[i]));
    for (const { components } of packed) for (const info of components) this.stateOf(info);
    return packed;
  }

  #register(info: ComponentInfo): ComponentState {
    if (this.byName.has(info.name)) {
      const remedy = "define it once and import it, or rename one of them";
      const message = `this world already has another definition named ${info.name}: ${remedy}`;
      throw new EcsError("DUPLICATE_NAME", message);
    }
    this.mirror.checkOpen();
    if (info.storage !== "resource") {
      this.mirror.change((native) => native.register(describeNatively(info)));
    }
    const state = new ComponentState(info, this.mirror, this.entities);
    this.byName.set(info.name, state);
    this.#byId[info.id] = state;
    this.reconsider(info);
    const join = (list: ComponentState[]) =>
      list.splice(list.findLastIndex((other) => other.info.name < info.name) + 1, 0, state);
    if (info.storage === "sparse") join(this.sparse);
    if (info.kind === "relation") join(this.relations);
    if (info.traits.onTargetDespawn === "despawn") join(this.cascading);
    if (info.kind === "object") join(this.withObjects);
    if (info.fields.some(({ codec }) => codec.holdsEntities)) join(this.withReferences);
    this.onRegister?.(state);
    return state;
  }
}
