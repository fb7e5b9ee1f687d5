// Entities and components that exist while an element is mounted.
import type { Entity } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import { type Packed, packedOf } from "../schema/info.js";
import type { WorldReader } from "../schema/reader.js";
import type { BundleLike, Carried, Pair, Relation } from "../schema/types.js";
import { identityOf } from "./readings.js";
import { same } from "./same.js";
import { unlessDisposed } from "./source.js";

interface Writable extends WorldReader {
  spawn(): Entity;
  despawn(entity: Entity): void;
  add(entity: Entity, bundle: BundleLike): void;
  remove(entity: Entity, part: Carried | Pair): void;
}

function writable(world: WorldReader, refusal: string): Writable {
  if ("spawn" in world) return world as Writable;
  throw new EcsError("READ_ONLY", `a replica is read-only: ${refusal}`);
}

/** Spawns an entity, and another if a restore takes it away. Returns the way to despawn it. */
export function declareEntity(reader: WorldReader, use: (entity: Entity) => void): () => void {
  const world = writable(reader, "give <Entity> the entity to show");
  let entity = world.spawn();
  const stop = world.on("restore", () => {
    if (world.isAlive(entity)) return;
    entity = world.spawn();
    use(entity);
  });
  use(entity);
  return () =>
    unlessDisposed(() => {
      stop();
      world.despawn(entity);
    });
}

function partsOf({ components, extras }: Packed): (Carried | Pair)[] {
  const pairs = extras.flatMap(({ info, target }) =>
    target ? (info.definition as Relation)(target as Entity) : [],
  );
  const others = components.filter(({ kind }) => kind !== "relation");
  return [...others.map(({ definition }) => definition as Carried), ...pairs];
}

const isSameBundle = (a: Packed, b: Packed) =>
  same(a.words, b.words) &&
  a.extras.every(({ target, parameters, instance }, at) => {
    const other = b.extras[at];
    const isSameObject = instance === other.instance && same(parameters, other.parameters);
    return target === other.target && isSameObject;
  });

/** Keeps a bundle on an entity. It removes only the parts that it has added itself. */
export class DeclaredBundle {
  readonly #world: Writable;
  readonly #stopRestoring: () => void;
  readonly #added = new Map<unknown, Carried | Pair>();
  #bundle: Packed | undefined;

  constructor(
    reader: WorldReader,
    private readonly entity: Entity,
  ) {
    const world = writable(reader, "<Component> can read it, but not add to it");
    this.#world = world;
    this.#stopRestoring = world.on("restore", () => {
      const bundle = this.#bundle;
      if (bundle && !partsOf(bundle).every((part) => world.has(entity, part))) this.#add(bundle);
    });
  }

  /** Writes only if the bundle differs from the last, so systems may change the values meanwhile. */
  set(given: BundleLike): void {
    const bundle = packedOf(given);
    if (this.#bundle !== undefined && isSameBundle(this.#bundle, bundle)) return;
    unlessDisposed(() => {
      this.#add(bundle);
      this.#removeAllBut(partsOf(bundle).map(identityOf));
    });
    this.#bundle = bundle;
  }

  dispose(): void {
    unlessDisposed(() => {
      this.#stopRestoring();
      this.#removeAllBut([]);
    });
  }

  #add(bundle: Packed): void {
    const [world, entity] = [this.#world, this.entity];
    const isDead = ({ target }: { target?: number }) => target && !world.isAlive(target as Entity);
    // An element can outlive an entity by a frame.
    if (!world.isAlive(entity) || bundle.extras.some(isDead)) return;
    const missing = partsOf(bundle).filter((part) => !world.has(entity, part));
    world.add(entity, bundle as unknown as BundleLike);
    for (const part of missing) this.#added.set(identityOf(part), part);
  }

  #removeAllBut(kept: unknown[]): void {
    for (const [identity, part] of this.#added) {
      if (kept.includes(identity)) continue;
      this.#added.delete(identity);
      this.#world.remove(this.entity, part);
    }
  }
}
