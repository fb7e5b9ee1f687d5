// The client's world: the server's last state, stepped to the present with the inputs since.
import type { History } from "../../schema/api/timeline.js";
import type { World } from "../../schema/api/world.js";
import { DISABLED } from "../../schema/define.js";
import type { Entity } from "../../schema/entity.js";
import { type ComponentInfo, FieldInfo } from "../../schema/info.js";
import { ChildOf } from "../../schema/relations.js";
import type { Parts } from "../../world/parts.js";
import type { Raw, Row } from "../client/fields.js";
import type { Present } from "../client/present.js";
import { Replica } from "../client/replica.js";
import { present as userValueOf } from "../client/values.js";
import type { Controls } from "../inputs/controls.js";
import { WINDOW } from "../inputs/message.js";
import type { Config } from "../replication/config.js";
import type { Channel, Verdict } from "./events.js";
import { Follower } from "./follower.js";
import type { Identities, Spawn } from "./identities.js";
import { match } from "./matching.js";
import type { InputOutbox } from "./outbox.js";
import { claimsIn } from "./ownership.js";
import { isSameRaw, type Pose, type Poses, poseOf, type Rename } from "./poses.js";
import { Roll } from "./roll.js";
import { matchStrays, strayName, withoutStrays } from "./strays.js";
import type { Correction } from "./types.js";
import { Unread } from "./unread.js";

const NO_POSES: Poses = new Map();
const GONE: Pose = new Map();

export class Simulation {
  /** The peer's, in the server's last state. */
  entity: Entity | null = null;
  /** What the peer owns there, of that which is predicted. */
  claimed: ReadonlySet<Entity> = new Set();
  /** After the last tick but one, and after the last. */
  poses: readonly [Poses, Poses] = [new Map(), new Map()];
  /** What systems and observers have thrown, for the caller to throw on. */
  readonly errors: unknown[] = [];
  readonly #world: World;
  readonly #present: Present;
  readonly #follower: Follower;
  readonly #carried: readonly ComponentInfo[];
  #past: History;
  /** The tick of the server's state that it goes on from. */
  #base = Infinity;
  /** With nothing to predict, as for a bot, the world stays empty. */
  #isIdle = false;
  /** The entities that have got an owner in the running tick, in that order. */
  #adopted: Entity[] = [];
  readonly #stopObserving: (() => void) | undefined;

  constructor(
    private readonly parts: Parts,
    private readonly config: Config & { controls: Controls },
    replica: Replica,
    private readonly inputs: InputOutbox,
    private readonly identities: Identities,
    private readonly channels: ReadonlyMap<ComponentInfo, Channel>,
  ) {
    const [infos, { owner }] = [config.listed.map(({ info }) => info), config];
    this.#world = parts.world;
    this.#present = Replica.partsOf(replica).present;
    this.#follower = new Follower(parts, replica, infos);
    this.#carried = infos.filter((it) => ["component", "tag", "relation"].includes(it.kind));
    this.#past = parts.timeline.travel.history({ ticks: WINDOW });
    const owning = owner instanceof FieldInfo ? owner.component.definition : owner && ChildOf;
    if (owning)
      this.#stopObserving = this.#world.on(
        "add",
        owning as never,
        (it: Entity) => void this.#adopted.push(it),
      );
  }

  /** Goes back to the replica's tick, and takes its state. Gives the first value that was predicted wrongly. */
  rebase(entity: Entity | null, isContinuous: boolean): Correction | undefined {
    const [{ tick }, { identities }] = [this.#present, this];
    this.#isIdle = this.config.predicted.size === 0 && this.#world.stats().systems === 0;
    if (this.#isIdle) return void this.#standBy(entity, tick);
    const wasPredicted =
      isContinuous && tick > this.#base && tick <= this.#world.tick && tick >= this.#past.oldest;
    const settled = identities.settle(tick);
    if (wasPredicted) this.#past.rollback(tick);
    const [isSamePeer, strays] = [entity === this.entity, wasPredicted ? this.#strays() : NO_POSES];
    const nameOf = (it: number) =>
      strays.has(strayName(it)) ? strayName(it) : identities.ofWorld(it);
    const predicted = isSamePeer ? this.#posesNow(nameOf) : NO_POSES;
    const held = new Set(isSamePeer ? Array.from(this.claimed, identities.ofServer) : []);
    if (!wasPredicted) this.#leapTo(tick);
    const spawns = settled.filter((it) => predicted.has(it.alias) || !isSamePeer);
    identities.dropUpTo(tick);
    [this.entity, this.#base] = [entity, tick];
    const { refused, expected } = this.#follow(spawns, predicted, strays, wasPredicted);
    for (const { alias } of refused) identities.cancelled.add(alias);
    const actual = this.#posesNow();
    const correction = wasPredicted ? this.#firstDifference(expected, actual, held) : undefined;
    const verdict: Verdict = {
      tick,
      wasWrong: correction !== undefined || refused.length > 0,
      refusedTicks: new Set(refused.map((it) => it.tick)),
      expired: new Set(settled.filter((it) => !spawns.includes(it)).map((it) => it.alias)),
    };
    for (const channel of this.channels.values()) {
      channel.settle(verdict);
      channel.rewind();
    }
    this.poses = [actual, actual];
    return correction;
  }

  runTo(tick: number): void {
    const [world, { controls }] = [this.#world, this.config];
    if (this.#isIdle) this.parts.schedule.tick = tick;
    while (world.tick < tick) {
      if (this.entity !== null && world.isAlive(this.entity))
        world.add(this.entity, controls.bundleOf(this.inputs.at(world.tick + 1)) as never);
      const [before, now] = [world.tick, world.tick + 1];
      this.#adopted = [];
      try {
        world.step();
      } catch (thrown) {
        if (world.tick === before) throw thrown;
        this.errors.push(thrown);
      }
      this.#noteSpawns(now);
      for (const channel of this.channels.values()) channel.noteTick(now);
      if (now >= tick - 1) this.poses = [this.poses[1], this.#posesNow()];
    }
  }

  dispose(): void {
    this.#past.dispose();
    this.#stopObserving?.();
  }

  #standBy(entity: Entity | null, tick: number): void {
    [this.entity, this.#base] = [entity, Infinity];
    for (const channel of this.channels.values())
      channel.settle({ tick, wasWrong: false, refusedTicks: new Set(), expired: new Set() });
  }

  #leapTo(tick: number): void {
    const { schedule, timeline } = this.parts;
    this.#past.dispose();
    schedule.tick = tick;
    this.#past = timeline.travel.history({ ticks: WINDOW });
  }

  /**
   * Takes the server's entities for the predicted ones. Gives the spawns that it never made, and the
   * predicted poses with its entities for the strays.
   */
  #follow(spawns: Spawn[], predicted: Poses, strays: Poses, keepsServed: boolean) {
    const [world, { identities, claimed: before }] = [this.#world, this];
    const known = identities.served;
    const all = world.query().includeDisabled();
    const doomed = (keepsServed ? known : new Roll()).absentOf(all.entities());
    const unread = keepsServed && doomed.length > 0 ? new Unread(this.parts) : undefined;
    this.#follower.follow(doomed as Iterable<Entity>);
    identities.served = new Roll(all.entities());
    this.claimed = new Set(this.#owned());

    const newcomers = [...this.claimed].filter(
      (it) => !before.has(it) && !identities.isConfirmed(it) && it !== this.entity,
    );
    const aliases = spawns.map((it) => it.alias).filter((it) => predicted.has(it));
    const actual: Poses = aliases.length > 0 ? this.#posesNow() : new Map();
    const found = match(aliases, newcomers, [predicted, actual], this.config.predicted);
    const successors = new Map<number, number>(Array.from(doomed, (it) => [it, 0]));
    for (const spawn of spawns) {
      const served = found.get(spawn.alias);
      if (served === undefined) continue;
      identities.confirm(spawn, served);
      successors.set(spawn.entity as Entity, served);
    }
    const heirs = this.#heirsOf(strays, predicted, known);
    for (const [name, served] of heirs) successors.set(strayName(name), served);
    unread?.restore(successors);
    return {
      refused: spawns.filter((it) => !found.has(it.alias)),
      expected: strays.size > 0 ? withoutStrays(predicted, (it) => heirs.get(it) ?? 0) : predicted,
    };
  }

  #strays(): Poses {
    const [world, { ofWorld, served }] = [this.#world, this.identities];
    const all = world.query().includeDisabled().entities();
    return new Map(
      Array.from(
        served.absentOf(all).filter((it) => ofWorld(it) === 0),
        (it) => [strayName(it), poseOf(world, it as Entity, this.#carried, ofWorld)],
      ),
    );
  }

  /** The server's entity for each stray that has one, among those that were not `known` before. */
  #heirsOf(strays: Poses, predicted: Poses, known: Roll): Map<number, number> {
    if (strays.size === 0) return new Map();
    const [world, { identities }] = [this.#world, this];
    const poseNow = (it: number) => poseOf(world, it as Entity, this.#carried, identities.ofWorld);
    const arrivals = known
      .absentOf(identities.served.entities)
      .filter((it) => !identities.isConfirmed(it));
    const witnesses = [...this.#posesNow()].flatMap(([entity, actual]) => {
      const own = predicted.get(entity);
      return own ? [[own, actual] as const] : [];
    });
    const valued = new Set(this.#carried.filter(({ kind }) => kind !== "relation"));
    return matchStrays(strays, new Map(arrivals.map((it) => [it, poseNow(it)])), witnesses, valued);
  }

  #noteSpawns(tick: number): void {
    if (this.#adopted.length === 0) return;
    const owned = new Set(this.#owned());
    for (const entity of new Set(this.#adopted))
      if (owned.has(entity) && this.identities.ofWorld(entity) === 0)
        this.identities.noteSpawn(tick, entity);
  }

  #owned(): Entity[] {
    return claimsIn(this.#world, this.entity, this.config);
  }

  /** What the peer has let go of stays in the present until the server agrees. */
  #posesNow(rename: Rename = this.identities.ofWorld): Poses {
    const [world, { ofWorld }] = [this.#world, this.identities];
    const disabled = this.parts.storage.components.stateOf(DISABLED);
    const shown = [...new Set([...this.#owned(), ...this.claimed])].filter(
      (it) => world.isAlive(it) && !disabled.isOn(it) && ofWorld(it) !== 0,
    );
    return new Map(shown.map((it) => [ofWorld(it), poseOf(world, it, this.#carried, rename)]));
  }

  /** One that the peer `held` and that has no predicted pose was despawned or disabled by mistake. */
  #firstDifference(
    predicted: Poses,
    served: Poses,
    held: ReadonlySet<number>,
  ): Correction | undefined {
    for (const [entity, truth] of served) {
      const pose = predicted.get(entity) ?? (held.has(entity) ? GONE : undefined);
      for (const info of pose ? this.config.predicted : []) {
        const rows = [pose?.get(info), truth.get(info)] as (Row | undefined)[];
        const [own, actual] = rows;
        const field = info.fields.find(
          (_, at) => !isSameRaw(own?.[at] as Raw, actual?.[at] as Raw),
        );
        if (field === undefined && !own === !actual) continue;
        const values = rows.map((row) =>
          field
            ? row && userValueOf(field.codec, row[field.position], EVERYBODY)
            : row !== undefined,
        );
        return {
          tick: this.#present.tick,
          entity: entity as Entity,
          field: (field ?? info.definition) as never,
          predicted: values[0],
          actual: values[1],
        };
      }
    }
    return undefined;
  }
}

const EVERYBODY = { isAlive: (entity: unknown) => entity !== 0 };
