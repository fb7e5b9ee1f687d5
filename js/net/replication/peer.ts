import { layout } from "../../host/addon.js";
import { VIEWPOINT } from "../../schema/define.js";
import type { Entity } from "../../schema/entity.js";
import {
  checkInteger,
  checkOneEntity,
  checkOptions,
  EcsError,
  expected,
  LABEL,
  tryEach,
} from "../../schema/errors/index.js";
import { writeAck } from "../client/connection.js";
import { checkList } from "../client/definitions.js";
import { bytesOf } from "../client/input.js";
import { readMessage } from "../inputs/message.js";
import { MAX_REPORT_BYTES, writeReport } from "../inputs/report.js";
import { type Given, InputInbox } from "./inbox.js";
import type { Link } from "./link.js";
import { checkMargin, checkRadius, LiveSharedView } from "./shared-view.js";
import { statsOf } from "./stats.js";
import type { Peer, PeerOptions, PeerStats } from "./types.js";

const OPTIONS = ["entity", "radius", "margin", "mask", "views", "maxBytes"];
/** A header and a small record. */
const MIN_BYTES = 64;

interface Settings extends Required<PeerOptions> {
  readonly views: readonly LiveSharedView[];
}

const DEFAULTS: Settings = {
  entity: null,
  radius: 0,
  margin: 0,
  mask: 0,
  views: Object.freeze([]),
  maxBytes: Infinity,
};

/** Its own array, since the message may lie in memory that another thread writes to. */
const acknowledgement = new Uint8Array(layout.ackBytes);

function updated(link: Link, old: Settings, options: Record<string, unknown>): Settings {
  const { storage } = link;
  const {
    entity = old.entity,
    radius = old.radius,
    margin = old.margin,
    mask = old.mask,
  } = options;
  const { views = old.views, maxBytes = old.maxBytes } = options;
  if (entity !== null && entity !== old.entity && !storage.entities.isAlive(entity))
    throw storage.entities.notAlive(entity);
  if (radius !== old.radius) checkRadius(radius, link);
  checkMargin(margin);
  // JavaScript's bit operators give a sign.
  checkInteger(mask, "mask", -(2 ** 31), 2 ** 32 - 1);
  if (mask !== 0 && link.config.mask === undefined) {
    const message = "a peer's mask needs a field to go with: give the replicator a mask";
    throw new EcsError("INVALID_ARGUMENT", message);
  }
  checkList(views, "views");
  if (maxBytes !== Infinity) checkInteger(maxBytes, "maxBytes", MIN_BYTES, 2 ** 32 - 1);
  return {
    entity: entity as Entity | null,
    radius: radius as number,
    margin,
    mask: mask as number,
    views: Object.freeze([...new Set(views)].map((view) => LiveSharedView.check(view, storage))),
    maxBytes: maxBytes as number,
  };
}

export class LivePeer implements Peer {
  readonly #link: Link;
  readonly #id: number;
  /** An unreliable connection has one. */
  readonly #stream: number | undefined;
  #inbox: InputInbox | undefined;
  /** The entity that has had its last input. */
  #driven: Entity | null = null;
  /** The replicator's open peers, by their native numbers. */
  readonly #all: Map<number, LivePeer>;
  #settings: Settings;
  #isPaused = false;
  #mayBeUndone = false;
  /** There once it is closed. */
  #lastStats: PeerStats | undefined;

  constructor(link: Link, all: Map<number, LivePeer>, options: unknown) {
    checkOptions(options, "connect", [...OPTIONS, "reliable"]);
    const { reliable = true } = options;
    if (typeof reliable !== "boolean") throw expected("reliable must be a boolean", reliable);
    this.#settings = updated(link, DEFAULTS, options);
    const stream = reliable ? undefined : crypto.getRandomValues(new Uint32Array(1))[0];
    this.#id = link.native.connect(stream);
    this.#link = link;
    this.#stream = stream;
    LivePeer.forgetInputs(this);
    this.#all = all.set(this.#id, this);
    link.native.setEntity(this.#id, this.#settings.entity);
    this.#configure();
  }

  get [LABEL](): string {
    return "a peer";
  }

  get entity(): Entity | null {
    if (this.#mayBeUndone && !this.closed)
      return this.#link.native.entityOf(this.#id) as Entity | null;
    return this.#settings.entity;
  }

  /** From now on only the addon knows whether its entity is there, or has come back. */
  static restored(peer: LivePeer): void {
    peer.#mayBeUndone ||=
      peer.#settings.entity !== null && peer.#link.native.entityOf(peer.#id) === null;
  }

  /** For when ticks are numbered anew. */
  static forgetInputs(peer: LivePeer): void {
    const { config, parts } = peer.#link;
    peer.#inbox = config.controls && new InputInbox(config.controls, parts.schedule.clock.dt);
  }

  /**
   * Gives their entities the inputs for the tick that is about to run. Of the peers of one entity, the
   * newest that sends any has it, so that one who only watches stops nobody.
   */
  static drive(peers: readonly LivePeer[], tick: number): void {
    const inputs = new Map<Entity, Given>();
    for (const peer of peers) {
      const [given, { entity }] = [peer.#inbox?.givenFor(tick), peer];
      if (entity !== peer.#driven) peer.#letGo();
      if (!given || entity === null || !peer.#link.storage.entities.isAlive(entity)) continue;
      if (!given.isSilent || !inputs.has(entity)) inputs.set(entity, given);
      peer.#driven = entity;
    }
    tryEach(inputs, ([entity, { bundles }]) =>
      peers[0].#link.parts.world.commands.add(
        entity,
        ...(bundles as readonly unknown[] as never[]),
      ),
    );
  }

  /** What goes in front of its packet. */
  static reportOf(peer: LivePeer, tick: number): Uint8Array | undefined {
    return peer.#inbox && writeReport(peer.#inbox.report(peer.entity ?? 0, tick));
  }

  get radius(): number {
    return this.#settings.radius;
  }

  get margin(): number {
    return this.#settings.margin;
  }

  get mask(): number {
    return this.#settings.mask;
  }

  get views(): readonly LiveSharedView[] {
    return this.#settings.views;
  }

  get maxBytes(): number {
    return this.#settings.maxBytes;
  }

  get reliable(): boolean {
    return this.#stream === undefined;
  }

  get closed(): boolean {
    return this.#all.get(this.#id) !== this;
  }

  get paused(): boolean {
    return this.#isPaused;
  }

  set paused(paused: boolean) {
    if (typeof paused !== "boolean") throw expected("paused must be a boolean", paused);
    if (paused === this.#isPaused) return;
    this.#isPaused = paused;
    this.#configure();
  }

  update(options: PeerOptions): void {
    checkOptions(options, "update", OPTIONS);
    if (this.closed) return;
    const old = { ...this.#settings, entity: this.entity };
    const settings = updated(this.#link, old, options);
    const isGiven = options.entity === null || settings.entity !== old.entity;
    if (isGiven) this.#link.native.setEntity(this.#id, settings.entity);
    this.#settings = settings;
    this.#mayBeUndone &&= !isGiven;
    this.#configure();
  }

  stats(): PeerStats {
    return this.#lastStats ?? statsOf(this.#link, this.#id);
  }

  show(entity: Entity, extra?: unknown, next?: unknown): void {
    checkOneEntity("show", extra, next);
    this.#override(entity, true);
  }

  hide(entity: Entity, extra?: unknown, next?: unknown): void {
    checkOneEntity("hide", extra, next);
    this.#override(entity, false);
  }

  reset(entity: Entity, extra?: unknown, next?: unknown): void {
    checkOneEntity("reset", extra, next);
    this.#override(entity, undefined);
  }

  ack(message: unknown): boolean {
    const bytes = this.closed ? undefined : bytesOf(message);
    if (bytes?.length !== acknowledgement.length) return false;
    acknowledgement.set(bytes);
    return this.#link.native.acknowledge(this.#id, acknowledgement);
  }

  receive(message: unknown): boolean {
    const [{ config, parts, native }, inbox] = [this.#link, this.#inbox];
    const bytes = this.closed ? undefined : bytesOf(message);
    const now = parts.schedule.tick;
    const read = bytes && config.controls && readMessage(config.controls, bytes, now);
    if (!read || !inbox) return this.ack(message);
    const [{ receipt }, stream] = [read, this.#stream];
    if (stream !== undefined && receipt?.stream === (stream & 0xff))
      native.acknowledge(
        this.#id,
        writeAck(acknowledgement, stream, receipt.newest, receipt.earlier),
      );
    return inbox.take(read, now);
  }

  resync(): void {
    if (!this.closed) this.#link.native.restart(this.#id);
  }

  close(): void {
    if (this.closed) return;
    this.#settings = { ...this.#settings, entity: this.entity };
    this.#lastStats = { ...this.stats(), inView: 0, waiting: 0 };
    this.#all.delete(this.#id);
    this.#link.native.close(this.#id);
    this.#letGo();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** Its last input would otherwise stay on the entity. */
  #letGo(): void {
    const [{ config, parts, storage }, entity] = [this.#link, this.#driven];
    this.#driven = null;
    if (entity === null || !config.controls || !storage.entities.isAlive(entity)) return;
    const defaults = config.controls.bundleOf(config.controls.defaults);
    parts.world.commands.add(
      entity,
      defaults as never,
      VIEWPOINT.pack({ lag: 0, span: 0, share: 0 }) as never,
    );
  }

  #override(entity: Entity, isShown: boolean | undefined): void {
    if (this.closed || !this.#link.storage.entities.isAliveHandle(entity)) return;
    this.#link.native.setOverride(this.#id, entity, isShown);
  }

  #configure(): void {
    if (this.closed) return;
    const { radius, margin, mask, maxBytes } = this.#settings;
    const cap = maxBytes === Infinity ? undefined : maxBytes - (this.#inbox ? MAX_REPORT_BYTES : 0);
    this.#link.native.configure(this.#id, radius, margin, mask >>> 0, this.#isPaused, cap);
  }
}
