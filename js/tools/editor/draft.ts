import {
  type BundleLike,
  type Commands,
  type Definition,
  EcsError,
  type Entity,
  type SpawnTicket,
  type World,
} from "../../index.js";
import { NOBODY } from "../../schema/entity.js";
import { type ComponentInfo, infoOfKind } from "../../schema/info.js";
import { Reactions } from "../../store/reactions.js";
import { cellsOf } from "../../store/tilemaps.js";
import type { Cell } from "../../store/value-copies.js";
import { type Command, commandCalls } from "../../timeline/commands/command.js";
import { partsOf } from "../../world/world.js";
import { doomedWith, relationsIn, sourcesOf } from "./links.js";
import { type Change, changesBack, OPS, type Patch } from "./patch.js";
import { Referrers } from "./referrers.js";
import { shapeOf } from "./shapes.js";
import { type Part, type State, stateOf } from "./state.js";

/** Lets the observers of `"change"` hear now, where they would after the edit. */
export function compare(world: World, isMuted = false): void {
  const { storage, timeline } = partsOf(world);
  if ([...storage.components.byName.values()].some(({ writes }) => writes !== undefined))
    timeline.commands.run({ op: "compare", entity: NOBODY, bundles: [], isMuted });
}

/**
 * Changes to a world, from a deferred callback. It notes how each entity was before its first
 * change, so the inverse is a comparison, whatever bundles and observers have done.
 */
export class Draft {
  /** Each is applied at once. One whose effect needs an inverse goes through `change`. */
  readonly commands: Commands = commandCalls(
    (command) => this.#apply(command),
    (command) => ({ entity: this.#apply(command) }) as SpawnTicket,
  );
  /** Whether a command is being applied, so that any caller is an observer or a factory. */
  isInCommand = false;
  readonly #before = new Map<Entity | null, State>();
  /** The first values of the cells that have been written to, by place. */
  readonly #cells = new Map<ComponentInfo, Map<number, number>>();
  readonly #spawned = new Set<Entity | null>();
  readonly #despawns: Entity[] = [];
  /** The place of each source of an exclusive relation among those of its despawned target. */
  readonly #places = new Map<string, number>();
  /** What it misses has been noted, when it was written. */
  readonly #referrers: Referrers;
  #hasWitnessed = false;

  constructor(
    readonly world: World,
    /** For a patch, which holds what observers did the first time: they hear, and change nothing. */
    private readonly isMuted: boolean,
  ) {
    this.#referrers = new Referrers(world);
  }

  /** Runs `action`, and notes what observers change meanwhile. */
  witnessing<T>(action: () => T): T {
    const { storage } = partsOf(this.world);
    const reactions = new Reactions(storage, {
      changing: (entity) => {
        this.#hasWitnessed = true;
        this.#note(entity);
      },
      painting: (cell) => this.#noteCell(cell),
      dying: (doomed) => this.#noteDeaths(doomed),
      spawned: (entity) => {
        this.#hasWitnessed = true;
        this.#spawned.add(entity);
      },
    });
    return storage.commandBuffer.reacting(reactions, action);
  }

  change(entity: Entity | null, command: () => void): void {
    this.#note(entity);
    command();
  }

  paint({ shape, values }: Part): void {
    const info = infoOfKind("tilemap", shape.definition);
    const strokes = Object.entries(values).map(([at, it]) => [Number(at), it as number] as const);
    for (const [place] of strokes) this.#noteCell({ info, place });
    this.#apply({ op: "paint", entity: NOBODY, bundles: [], cells: { info, strokes } });
  }

  /** Empty at first, since a spawn whose observer throws does not tell its handle. */
  spawn(space: string | undefined, bundles: readonly BundleLike[] = []): Entity {
    const { commands } = this;
    const entity = (space === undefined ? commands.spawn() : commands.spawnIn(space))
      .entity as Entity;
    this.#spawned.add(entity);
    try {
      if (bundles.length > 0) commands.add(entity, ...bundles);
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
    this.#noteDeaths([...doomedWith(world, this.#despawns)]);
    this.#hasWitnessed = false;
    for (const entity of this.#despawns) {
      // The observers of an earlier despawn may have tied more to this one.
      if (this.#hasWitnessed) this.#noteDeaths([...doomedWith(world, [entity])]);
      if (world.isAlive(entity)) this.commands.despawn(entity);
    }
    this.#asCommand(() => compare(world, this.isMuted));
  }

  /** What would take back all that has been applied. */
  inverse(): Patch {
    const { world } = this;
    const patch = [...this.#before].flatMap(([entity, was]) =>
      this.#spawned.has(entity) ? [] : changesBack(world, entity, was),
    );
    for (const [info, before] of this.#cells) {
      const now = this.#cellsOf(info);
      const changed = [...before].filter(([place, was]) => !Object.is(now[place], was));
      const shape = shapeOf(info.definition as Definition);
      const part = { shape, target: null, values: Object.fromEntries(changed) };
      if (changed.length > 0) patch.push({ op: "paint", entity: null, parts: [part] });
    }
    for (const entity of this.#spawned)
      if (world.isAlive(entity as Entity)) patch.push({ op: "despawn", entity, parts: [] });
    const placeOf = ({ op, entity, parts }: Change) =>
      op === "link" ? (this.#places.get(`${entity} ${parts[0].shape.name}`) ?? 0) : 0;
    return patch.sort((a, b) => OPS.indexOf(a.op) - OPS.indexOf(b.op) || placeOf(a) - placeOf(b));
  }

  /** The queue would skip a command in silence, where a transaction must fail. */
  #apply(command: Command): Entity {
    const queue = partsOf(this.world).timeline.commands;
    const entity = this.#asCommand(() => queue.run({ ...command, isMuted: this.isMuted }));
    if (entity !== null) return entity;
    const message = `entity ${command.entity}, or the target of one of its pairs, is not alive in this world`;
    throw new EcsError("DEAD_ENTITY", message);
  }

  #asCommand<T>(action: () => T): T {
    this.isInCommand = true;
    try {
      return action();
    } finally {
      this.isInCommand = false;
    }
  }

  #noteDeaths(doomed: readonly Entity[]): void {
    if (doomed.length === 0) return;
    const { world } = this;
    const relations = relationsIn(world);
    for (const entity of doomed) {
      this.#note(entity);
      for (const relation of relations) {
        sourcesOf(world, entity, relation).forEach((source, at) => {
          const key = `${source} ${relation.name}`;
          this.#note(source);
          if (relation.exclusive && !this.#places.has(key)) this.#places.set(key, at);
        });
      }
    }
    this.#referrers.visit(doomed, (referrer) => this.#note(referrer));
  }

  #cellsOf(info: ComponentInfo) {
    return cellsOf(partsOf(this.world).storage.components.stateOf(info));
  }

  #noteCell({ info, place }: Cell): void {
    const before = this.#cells.get(info) ?? new Map<number, number>();
    if (!before.has(place)) this.#cells.set(info, before.set(place, this.#cellsOf(info)[place]));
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
