// The client's world: the server's last state, stepped to the present with the inputs since.
import type { History } from "../../schema/api/timeline.js";
import type { World } from "../../schema/api/world.js";
import type { Entity } from "../../schema/entity.js";
import { type ComponentInfo, FieldInfo } from "../../schema/info.js";
import { ChildOf } from "../../schema/relations.js";
import type { Parts } from "../../world/parts.js";
import type { Row } from "../client/fields.js";
import type { Present } from "../client/present.js";
import { Replica } from "../client/replica.js";
import { present as userValueOf } from "../client/values.js";
import type { Controls } from "../inputs/controls.js";
import { WINDOW } from "../inputs/message.js";
import type { Config } from "../replication/config.js";
import type { Channel, Verdict } from "./events.js";
import { Follower } from "./follower.js";
import type { Identities, Spawn } from "./identities.js";
import type { InputOutbox } from "./outbox.js";
import { isSameRaw, type Pose, poseOf, renamedRow } from "./poses.js";
import type { Correction } from "./types.js";

/** By the handles of the view. */
export type Poses = ReadonlyMap<number, Pose>;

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
    const spawns = identities.settle(tick);
    if (wasPredicted) this.#past.rollback(tick);
    else this.#leapTo(tick);
    const predicted =
      wasPredicted && entity === this.entity ? this.#posesNow() : new Map<number, Pose>();
    const [before, isAlive] = [this.claimed, (it: Spawn) => predicted.has(it.alias)];
    const doomed = wasPredicted
      ? spawns.flatMap((it) => it.entity ?? [])
      : this.#world.query().includeDisabled();
    identities.dropUpTo(tick);
    this.#follower.follow(new Set(doomed));
    [this.entity, this.#base] = [entity, tick];
    this.claimed = new Set(this.#owned());

    const newcomers = [...this.claimed].filter(
      (it) => !before.has(it) && !identities.isConfirmed(it) && it !== entity,
    );
    const refused = this.#match(spawns.filter(isAlive), newcomers, predicted);
    for (const { alias } of wasPredicted ? refused : spawns) identities.cancelled.add(alias);
    const correction = this.#firstDifference(predicted);
    const verdict: Verdict = {
      tick,
      wasWrong: correction !== undefined || refused.length > 0,
      refusedTicks: new Set(refused.map((it) => it.tick)),
    };
    for (const channel of this.channels.values()) {
      channel.settle(verdict);
      channel.rewind();
    }
    this.poses = [this.#posesNow(), this.#posesNow()];
    return correction;
  }

  /** To be called when the ticks that a `rebase` undid have run again. */
  cancelUnmade(): void {
    this.identities.cancelUnmade();
    for (const channel of this.channels.values()) channel.cancelUnmade();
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
      channel.settle({ tick, wasWrong: false, refusedTicks: new Set() });
  }

  #leapTo(tick: number): void {
    const { schedule, timeline } = this.parts;
    this.#past.dispose();
    schedule.tick = tick;
    this.#past = timeline.travel.history({ ticks: WINDOW });
  }

  #noteSpawns(tick: number): void {
    if (this.#adopted.length === 0) return;
    const owned = new Set(this.#owned());
    for (const entity of new Set(this.#adopted)) {
      const isNew = !this.#present.isAlive(entity) && this.identities.ofWorld(entity) === entity;
      if (isNew && owned.has(entity)) this.identities.noteSpawn(tick, entity);
    }
  }

  #owned(): Entity[] {
    const [world, { entity }, { owner, predicted }] = [this.#world, this, this.config];
    if (entity === null || !world.isAlive(entity)) return [];
    const others =
      owner instanceof FieldInfo
        ? world.backrefs(entity, owner as never)
        : owner
          ? world.descendants(entity, ChildOf)
          : [];
    const states = [...predicted].map((it) => this.parts.storage.components.stateOf(it));
    return [...new Set([entity, ...others])].filter((it) => states.some((state) => state.isOn(it)));
  }

  #posesNow(): Poses {
    const { ofWorld } = this.identities;
    return new Map(
      this.#owned().map((it) => [ofWorld(it), poseOf(this.#world, it, this.#carried, ofWorld)]),
    );
  }

  /** The server's row, as the view would name its refs. */
  #actual(entity: number, info: ComponentInfo): Row | undefined {
    const present = this.#present;
    const row = present.row(present.find(entity), info, 0);
    return (
      row && renamedRow(info, row, (it) => (present.isAlive(it) ? this.identities.ofServer(it) : 0))
    );
  }

  /**
   * Pairs the predicted spawns of the settled ticks with the server's, the most alike first, which for a
   * right prediction are the very same. Gives those that are left over.
   */
  #match(spawns: Spawn[], newcomers: Entity[], predicted: Poses): Spawn[] {
    const distance = (pose: Pose, entity: Entity) => {
      let sum = 0;
      for (const info of this.config.predicted) {
        const [own, actual] = [pose.get(info) as Row | undefined, this.#actual(entity, info)];
        if (!own || !actual) sum += own === actual ? 0 : Infinity;
        else
          for (const [at, raw] of own.entries())
            if (!isSameRaw(raw, actual[at]))
              sum += Math.min(Math.abs(Number(raw) - Number(actual[at])), 1e9) || 1;
      }
      return sum;
    };
    const pairs = spawns
      .flatMap((spawn) =>
        newcomers.map((entity) => ({
          spawn,
          entity,
          apart: distance(predicted.get(spawn.alias) as Pose, entity),
        })),
      )
      .filter(({ apart }) => apart < Infinity)
      .sort((a, b) => a.apart - b.apart);
    const left = new Set(spawns);
    for (const { spawn, entity } of pairs)
      if (!this.identities.isConfirmed(entity) && left.delete(spawn))
        this.identities.confirm(spawn, entity);
    return [...left];
  }

  #firstDifference(predicted: Poses): Correction | undefined {
    for (const served of this.claimed) {
      const entity = this.identities.ofServer(served) as Entity;
      const pose = predicted.get(entity);
      for (const info of pose ? this.config.predicted : []) {
        const rows = [pose?.get(info) as Row | undefined, this.#actual(served, info)];
        const [own, actual] = rows;
        const field = info.fields.find((_, at) =>
          own && actual ? !isSameRaw(own[at], actual[at]) : own !== actual,
        );
        if (field === undefined) continue;
        const values = rows.map(
          (row) => row && userValueOf(field.codec, row[field.position], EVERYBODY),
        );
        return {
          tick: this.#present.tick,
          entity,
          field: field as never,
          predicted: values[0],
          actual: values[1],
        };
      }
    }
    return undefined;
  }
}

const EVERYBODY = { isAlive: (entity: unknown) => entity !== 0 };
