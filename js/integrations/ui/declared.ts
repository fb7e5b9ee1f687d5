// Entities and components that exist while an element is mounted.

import { same } from "../../model/same.js";
import type { WorldReader } from "../../schema/api/reader.js";
import type { Entity } from "../../schema/entity.js";
import { EcsError } from "../../schema/errors/index.js";
import { findInfo, type Packed, packedOf } from "../../schema/info.js";
import type { BundleLike, Carried, Pair, Relation } from "../../schema/types.js";
import { claimOf, Hold, type Scope } from "./hold.js";
import { identityOf } from "./readings.js";
import { type Source, unlessDisposed } from "./source.js";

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
export function declareEntity(reader: WorldReader, use: (spawned: Scope) => void): () => void {
  const world = writable(reader, "give <Entity> the entity to show");
  let claim = claimOf(world, world.spawn());
  let isOver = false;
  const announce = (own = claim) => use({ entity: own.entity, isLost: () => isOver || own.isLost });
  const stop = world.on("restore", () => {
    if (!claim.isLost) return;
    claim = claimOf(world, world.spawn());
    announce();
  });
  announce();
  return () =>
    unlessDisposed(() => {
      isOver = true;
      claim.release();
      stop();
      if (!claim.isLost) world.despawn(claim.entity);
    });
}

const targetsOf = ({ extras }: Packed) =>
  extras.flatMap(({ target }) => (target ? (target as Entity) : []));

function partsOf({ components, extras }: Packed): (Carried | Pair)[] {
  const pairs = extras.flatMap(({ info, target }) =>
    target ? (info.definition as Relation)(target as Entity) : [],
  );
  const others = components.filter(({ kind }) => kind !== "relation");
  return [...others.map(({ definition }) => definition as Carried), ...pairs];
}

/** After a hot reload a part comes as a twin, and is still the one that was added. */
const keyOf = (part: Carried | Pair) => findInfo(part)?.id ?? identityOf(part);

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
  readonly #hold: Hold;
  readonly #added = new Map<unknown, Carried | Pair>();
  /** On the targets of the bundle's pairs. */
  #targets: Hold[] = [];
  #bundle: Packed | undefined;

  constructor(
    private readonly source: Source,
    scope: Scope,
  ) {
    this.#world = writable(source.world, "<Component> can read it, but not add to it");
    this.#hold = new Hold(source, scope.entity, scope, (isSameEntity) => {
      if (!isSameEntity) this.#added.clear();
      this.#addIfMissing();
    });
  }

  /** Writes only if the bundle differs from the last, so systems may change the values meanwhile. */
  set(given: BundleLike, scope: Scope): void {
    const bundle = packedOf(given);
    const isSame = this.#bundle !== undefined && isSameBundle(this.#bundle, bundle);
    if (isSame && this.#targets.every((hold) => hold.isFor(hold.entity, scope))) return;
    unlessDisposed(() => {
      this.#holdTargets(targetsOf(bundle), scope);
      this.#add(bundle);
      this.#removeAllBut(partsOf(bundle).map(keyOf));
    });
    this.#bundle = bundle;
  }

  dispose(): void {
    this.#hold.release();
    this.#holdTargets([]);
    unlessDisposed(() => this.#removeAllBut([]));
  }

  #holdTargets(targets: Entity[], scope?: Scope): void {
    const held = this.#targets;
    this.#targets = targets.map(
      (target) =>
        held.find((hold) => hold.isFor(target, scope)) ??
        new Hold(this.source, target, scope, (isSame) => isSame || this.#addIfMissing()),
    );
    for (const hold of held) if (!this.#targets.includes(hold)) hold.release();
  }

  #addIfMissing(): void {
    const [bundle, { entity }] = [this.#bundle, this.#hold];
    if (bundle && !partsOf(bundle).every((it) => this.#world.has(entity, it))) this.#add(bundle);
  }

  #add(bundle: Packed): void {
    const [world, { entity }] = [this.#world, this.#hold];
    // An element can outlive an entity by a frame.
    const isGone = (hold: Hold) => hold.isLost || !world.isAlive(hold.entity);
    if (isGone(this.#hold) || this.#targets.some(isGone)) return;
    const missing = partsOf(bundle).filter((part) => !world.has(entity, part));
    world.add(entity, bundle as unknown as BundleLike);
    for (const part of missing) this.#added.set(keyOf(part), part);
  }

  #removeAllBut(kept: unknown[]): void {
    for (const [identity, part] of this.#added) {
      if (kept.includes(identity)) continue;
      this.#added.delete(identity);
      if (!this.#hold.isLost) this.#world.remove(this.#hold.entity, part);
    }
  }
}
