import { Blender } from "../../model/blend.js";
import type { EventReader } from "../../schema/api/reader.js";
import type { Entity } from "../../schema/entity.js";
import {
  checkFunction,
  checkOptions,
  EcsError,
  expected,
  tryEach,
} from "../../schema/errors/index.js";
import { type ComponentInfo, infoOfKind } from "../../schema/info.js";
import type { EventChannel, Schema, Values } from "../../schema/types.js";
import type { Parts } from "../../world/parts.js";
import { partsFor, type World } from "../../world/world.js";
import { Inbox } from "../client/events.js";
import { type Binary, bytesOf } from "../client/input.js";
import { Replica } from "../client/replica.js";
import { JUMPS } from "../client/versions.js";
import type { Controls } from "../inputs/controls.js";
import { writeMessage } from "../inputs/message.js";
import { checkTerms, readReport } from "../inputs/report.js";
import { type Config, configOf } from "../replication/config.js";
import type { ReplicatorOptions } from "../replication/types.js";
import { Director } from "./director.js";
import { Channel } from "./events.js";
import { Identities } from "./identities.js";
import { InputOutbox } from "./outbox.js";
import { isClaimIn } from "./ownership.js";
import { MAX_LEAD, Pacer } from "./pacer.js";
import { Simulation } from "./simulation.js";
import { Smoother } from "./smoother.js";
import type {
  Correction,
  InputOf,
  PredictedView,
  PredictionOptions,
  PredictionStats,
} from "./types.js";
import { View } from "./view.js";

const HISTORY_TICKS = 64;
const RECEIPT_TICKS = 2;

/** Runs the systems of a client's world ahead of the server, on the inputs that it sends there. */
export class Prediction<const Net extends ReplicatorOptions = ReplicatorOptions>
  implements Disposable
{
  /** To draw from. What the peer owns is in the predicted present, and all else is interpolated. */
  readonly view: PredictedView;
  /** The server's state, as it came. */
  readonly replica: Replica;
  readonly #parts: Parts;
  readonly #config: Config & { controls: Controls };
  readonly #send: PredictionOptions["send"];
  readonly #tickRate: number;
  readonly #pacer: Pacer;
  readonly #inputs: InputOutbox;
  readonly #identities = new Identities();
  readonly #channels = new Map<ComponentInfo, Channel>();
  readonly #simulation: Simulation;
  readonly #smoother: Smoother;
  readonly #director: Director;
  readonly #correctionObservers = new Set<(correction: Correction) => void>();
  #entity: Entity | null = null;
  #corrections = 0;
  /** What has arrived since the last frame: nothing, the next packets, or a full state. */
  #news: "none" | "next" | "fresh" = "none";
  /** The entities that those packets have teleported. */
  readonly #jumped = new Set<number>();
  /** Whether the last packet was a full state. */
  #wasFull = false;
  #hasHeard = false;
  #isInStep = false;
  #lastPing = -1;
  /** The tick of the last packet that a receipt was sent for. */
  #acknowledged = -Infinity;
  #state: "idle" | "updating" | "disposed" = "idle";

  /** `net` is what the server's `Replicator` was given. The world is this prediction's from now on. */
  constructor(world: World, net: Net, options: PredictionOptions) {
    const parts = partsFor("new Prediction", world);
    const { controls, ...config } = configOf(net, "the second argument of new Prediction");
    if (controls === undefined)
      throw new EcsError("INVALID_ARGUMENT", "a Prediction needs an input: give both sides one");
    checkOptions(options, "new Prediction", ["send", "interpolate"]);
    checkFunction(options.send, "send");
    const [infos, blender] = [
      config.listed.map(({ info }) => info),
      new Blender(options.interpolate),
    ];
    this.#parts = parts;
    this.#config = { ...config, controls };
    this.#send = options.send;
    this.#tickRate = 1 / parts.schedule.clock.dt;
    this.replica = new Replica(net.components, {
      historyTicks: HISTORY_TICKS,
      interpolate: options.interpolate,
    });
    this.#pacer = new Pacer(this.#tickRate);
    this.#inputs = new InputOutbox(controls, this.#tickRate);
    this.#simulation = new Simulation(
      parts,
      this.#config,
      this.replica,
      this.#inputs,
      this.#identities,
      this.#channels,
    );
    this.#smoother = new Smoother(blender, config.predicted);
    this.#director = new Director(
      this.replica,
      infos,
      blender,
      this.#identities,
      (past, it) => this.#entity !== null && isClaimIn(past, it, this.#entity, this.#config),
    );
    this.view = new View(this.#director.stage, {
      reader: (event) => this.reader(event),
      tilemap: (tilemap) => this.replica.tilemap(tilemap),
    });
    const { present, listen } = Replica.partsOf(this.replica);
    listen(({ isFresh }) => {
      this.#news = isFresh || this.#news === "fresh" ? "fresh" : "next";
      this.#wasFull = isFresh;
    });
    listen(({ filled }) => {
      const [{ versions }, { claimed }] = [present, this.#simulation];
      for (const version of claimed.size > 0 ? filled : []) {
        const { cells } = versions;
        if (cells[version + JUMPS] === cells[versions.previousOf(version) + JUMPS]) continue;
        const entity = versions.handleOf(version) as Entity;
        if (claimed.has(entity)) this.#jumped.add(this.#identities.ofServer(entity));
      }
    });
  }

  /** The peer's entity, and `null` until it is known. */
  get entity(): Entity | null {
    return this.#simulation.entity;
  }

  /** Takes a packet, as a replica does. The next `update` shows it. */
  apply(packet: Binary): boolean {
    this.#checkIdle("apply");
    const bytes = bytesOf(packet);
    const report = bytes && readReport(bytes);
    const { replica } = this;
    const before = replica.tick;
    if (!replica.apply(packet)) return false;
    if (report === undefined) {
      const message =
        "the server takes no input: give its Replicator the same options as this Prediction";
      throw new EcsError("REPLICA_MISMATCH", message);
    }
    if (report.terms)
      checkTerms(report.terms, this.#config.controls, this.#parts.schedule.clock.dt);
    // After a mere resync the server still has the inputs that are under way.
    if (this.#wasFull && (report.terms || replica.tick < before)) this.#startAgain();
    this.#entity = (report.entity as Entity) || null;
    this.#hasHeard = true;
    if (!report.terms) this.#inputs.acknowledge(report.received);
    this.#pacer.notePacket(replica.tick, report.echo, this.#receipt === undefined);
    for (const channel of this.#channels.values()) channel.notePacket(replica.tick);
    return true;
  }

  /** To be called for each frame, with its seconds and the state of the controls. It is the only clock. */
  update(dt: number, input: InputOf<Net> = {} as InputOf<Net>): void {
    this.#checkIdle("update");
    if (typeof dt !== "number" || !(dt >= 0 && dt < Infinity))
      throw expected("dt must be a frame's seconds, from 0 on", dt);
    this.#inputs.noteFrame(this.#config.controls.commandOf(input), this.#director.moment);
    if (!this.#hasHeard) return;
    this.#state = "updating";
    try {
      const correction = this.#news === "none" ? undefined : this.#reconcile();
      const calls: (() => void)[] = [() => this.#advance(dt), () => this.#draw(dt, calls)];
      for (const observer of correction ? this.#correctionObservers : [])
        calls.push(() => observer(correction as Correction));
      tryEach(calls, (call) => call());
      const [error] = this.#simulation.errors.splice(0);
      if (error !== undefined) throw error;
    } finally {
      if (this.#state === "updating") this.#state = "idle";
      // Last, since a server in the same thread may answer at once.
      if (this.#state === "idle") this.#talk(dt);
    }
  }

  /** Each event once: a predicted one at once, and the server's others when the view reaches them. */
  reader<S extends Schema>(event: EventChannel<S>): EventReader<S> {
    const { info, inboxes } = this.#channelOf(event);
    return new Inbox(info, this.#director.stage.present, inboxes) as EventReader<S>;
  }

  /** Each form returns the way to stop observing. */
  on(what: "correction", observer: (correction: Correction) => void): () => void;
  on<S extends Schema>(
    what: "cancel",
    event: EventChannel<S>,
    observer: (event: Values<S>) => void,
  ): () => void;
  on(what: unknown, ...rest: unknown[]): () => void {
    if (what !== "correction" && what !== "cancel")
      throw expected(
        'a Prediction tells of "correction" and "cancel"; for entities use its view',
        what,
      );
    const observers: Set<unknown> =
      what === "cancel" ? this.#channelOf(rest.shift()).cancelObservers : this.#correctionObservers;
    const [observer] = rest;
    checkFunction(observer, "the observer");
    const own = (value: unknown) => (observer as (value: unknown) => void)(value);
    observers.add(own);
    return () => void observers.delete(own);
  }

  stats(): PredictionStats {
    const [{ present, drawn, roundTrip }, { tick }] = [this.#pacer, this.replica];
    return {
      corrections: this.#corrections,
      roundTrip: roundTrip / this.#tickRate,
      lead: Math.max(0, present - tick),
      delay: tick - drawn,
    };
  }

  /** Lets go of the world, which it does not dispose of. */
  dispose(): void {
    if (this.#state === "disposed") return;
    this.#state = "disposed";
    this.#simulation.dispose();
    for (const channel of this.#channels.values()) channel.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  get #receipt() {
    return Replica.partsOf(this.replica).connection.receipt;
  }

  #checkIdle(call: string): void {
    if (this.#state === "disposed")
      throw new EcsError("INVALID_ARGUMENT", "the prediction has been disposed");
    if (this.#state === "updating")
      throw new EcsError(
        "NOT_ALLOWED_NOW",
        `${call}() cannot run during update(): call it afterwards`,
      );
  }

  #channelOf(event: unknown): Channel {
    const info = infoOfKind("event", event).first;
    const { listed, steps } = this.#config;
    const replica = listed.some((it) => it.info.first === info) ? this.replica : undefined;
    const channel =
      this.#channels.get(info) ??
      new Channel(info, this.#parts.world, replica, this.#identities, steps);
    this.#channels.set(info, channel);
    return channel;
  }

  #startAgain(): void {
    this.#pacer.reset();
    this.#inputs.forget();
    this.#isInStep = false;
  }

  /** The predicted present, unsmoothed. */
  #poses() {
    const share = 1 - (this.#parts.world.tick - this.#pacer.present);
    return this.#smoother.between(this.#simulation.poses, Math.max(0, share));
  }

  /** Runs the ticks since the last packet again, from that. */
  #reconcile(): Correction | undefined {
    const [simulation, reached, before] = [this.#simulation, this.#parts.world.tick, this.#poses()];
    if (this.#isInStep) this.#catchUp();
    const correction = simulation.rebase(this.#entity, this.#news === "next");
    const isAhead = this.#isInStep && reached - this.replica.tick <= MAX_LEAD;
    if (this.#isInStep && !isAhead) this.#startAgain();
    this.#news = "none";
    if (isAhead) simulation.runTo(reached);
    this.#identities.cancelUnmade();
    if (isAhead && reached >= this.replica.tick)
      this.#smoother.absorb(before, this.#poses(), this.#jumped);
    this.#jumped.clear();
    this.#corrections += Number(correction !== undefined);
    return correction;
  }

  /** After a long frame the server is ahead. Its spawns are recognised only by a prediction of its tick. */
  #catchUp(): void {
    const [{ tick }, reached] = [this.replica, this.#parts.world.tick];
    if (tick <= reached || (tick - reached > MAX_LEAD && !this.#identities.hasSpawns)) return;
    const last = Math.min(tick, reached + MAX_LEAD);
    this.#inputs.fill(last + 1, last);
    this.#simulation.runTo(last);
  }

  #advance(dt: number): void {
    const [pacer, inputs, { tick }, ticks] = [
      this.#pacer,
      this.#inputs,
      this.replica,
      dt * this.#tickRate,
    ];
    // The packets have overtaken the clock: frames had stopped, and `dt` did not tell for how long.
    if ((pacer.goal ?? tick) + ticks < tick) this.#startAgain();
    const wasInStep = this.#isInStep;
    if (!wasInStep) pacer.present = pacer.goal ?? tick;
    this.#isInStep = pacer.goal !== undefined;
    pacer.advance(ticks, tick);
    if (!this.#isInStep) pacer.present = tick;
    const last = Math.ceil(pacer.present);
    // Ticks that an input would come too late for get what the server makes up.
    const first = wasInStep ? Math.min(pacer.earliest, last) : last;
    if (this.#isInStep) inputs.fill(Math.max(first, tick + 1), last);
    this.#simulation.runTo(last);
  }

  /** Until the server has answered, messages have no inputs and only time the way. */
  #talk(dt: number): void {
    const [inputs, full] = [this.#inputs, this.#receipt];
    const isNew =
      full !== undefined && Math.abs(this.replica.tick - this.#acknowledged) >= RECEIPT_TICKS;
    const receipt = isNew
      ? { stream: full.stream & 0xff, newest: full.newest, earlier: full.earlier & 0xff }
      : undefined;
    const ping = Math.round(this.#pacer.now);
    if (this.#isInStep ? inputs.unsent === 0 : ping === this.#lastPing) return;
    if (isNew) this.#acknowledged = this.replica.tick;
    if (this.#isInStep) {
      this.#pacer.noteSent(inputs.newest & 0xffff, inputs.unsent);
      this.#send(inputs.message(full === undefined, receipt));
      return;
    }
    // These stamps are far from any tick that an input will soon have.
    const tick = (this.replica.tick + 0x4000 + (ping % 0x1000)) & 0xffff;
    this.#lastPing = ping;
    // It stands for a message with a frame's inputs.
    this.#pacer.noteSent(tick, Math.min(Math.ceil(dt * this.#tickRate), 8));
    this.#send(writeMessage(this.#config.controls, { tick, entries: [], receipt }));
  }

  #draw(dt: number, calls: (() => void)[]): void {
    const [director, { claimed }, { drawn }] = [this.#director, this.#simulation, this.#pacer];
    this.#smoother.advance(dt);
    director.show(
      this.#parts.world.tick,
      drawn,
      claimed,
      this.#smoother.smoothed(this.#poses()),
      () => {
        for (const channel of this.#channels.values())
          calls.push(
            ...channel.deliver(director.moment.from, this.replica.tick, director.stage.present),
          );
      },
    );
  }
}
