import { type BundleLike, EcsError, type Entity, type World } from "../index.js";
import { doomedWith, relationsIn, sourcesOf, visitReferrers } from "./links.js";
import { type Change, changesBack, OPS, type Patch } from "./patch.js";
import { type State, stateOf } from "./state.js";

/**
 * Changes to a world, from a deferred callback. It notes how each entity was before its first
 * change, so the inverse is a comparison, whatever bundles and observers have done.
 */
export class Draft {
  /** Whether a command is being applied, so that any caller is an observer or a factory. */
  isInCommand = false;
  readonly #before = new Map<Entity | null, State>();
  readonly #spawned = new Set<Entity | null>();
  readonly #despawns: Entity[] = [];
  /** The place of each source of an exclusive relation among those of its despawned target. */
  readonly #places = new Map<string, number>();

  constructor(readonly world: World) {}

  /** Gives a command whose effect needs no inverse, or has been noted. */
  give(command: () => void): void {
    this.isInCommand = true;
    try {
      command();
    } finally {
      this.isInCommand = false;
    }
  }

  /** The queue would skip a command in silence, where a transaction must fail. */
  change(entity: Entity | null, command: () => void): void {
    const { skipped } = this.world.commands;
    this.#note(entity);
    this.give(command);
    if (this.world.commands.skipped === skipped) return;
    const message = `a pair of entity ${entity} has a target that is not alive in this world`;
    throw new EcsError("DEAD_ENTITY", message);
  }

  /** Empty at first, since a spawn whose observer throws does not tell its handle. */
  spawn(space: string | undefined, bundles: readonly BundleLike[] = []): Entity {
    const { commands } = this.world;
    const entity = (space === undefined ? commands.spawn() : commands.spawnIn(space))
      .entity as Entity;
    this.#spawned.add(entity);
    try {
      if (bundles.length > 0) this.change(entity, () => commands.add(entity, ...bundles));
    } catch (thrown) {
      this.despawn(entity);
      throw thrown;
    }
    return entity;
  }

  /** Waits for `finish`: taking a despawn back would change the entity's handle. */
  despawn(entity: Entity): void {
    this.#despawns.push(entity);
  }

  finish(): void {
    const { world } = this;
    const doomed = doomedWith(world, this.#despawns);
    if (doomed.size === 0) return;
    const relations = relationsIn(world);
    for (const entity of doomed) {
      this.#note(entity);
      for (const relation of relations) {
        sourcesOf(world, entity, relation).forEach((source, at) => {
          this.#note(source);
          if (relation.exclusive) this.#places.set(`${source} ${relation.name}`, at);
        });
      }
    }
    visitReferrers(world, doomed, (referrer) => this.#note(referrer));
    for (const entity of this.#despawns)
      if (world.isAlive(entity)) this.give(() => world.commands.despawn(entity));
  }

  /** What would take back all that has been applied. */
  inverse(): Patch {
    const { world } = this;
    const patch = [...this.#before].flatMap(([entity, was]) => changesBack(world, entity, was));
    for (const entity of this.#spawned)
      if (world.isAlive(entity as Entity)) patch.push({ op: "despawn", entity, parts: [] });
    const placeOf = ({ op, entity, parts }: Change) =>
      op === "link" ? (this.#places.get(`${entity} ${parts[0].shape.name}`) ?? 0) : 0;
    return patch.sort((a, b) => OPS.indexOf(a.op) - OPS.indexOf(b.op) || placeOf(a) - placeOf(b));
  }

  #note(entity: Entity | null): void {
    const known = this.#before.get(entity);
    if (this.#spawned.has(entity) || (known !== undefined && entity !== null)) return;
    const state = stateOf(this.world, entity);
    // The world may have met another singleton since.
    for (const [key, part] of known?.parts ?? []) state.parts.set(key, part);
    this.#before.set(entity, state);
  }
}
