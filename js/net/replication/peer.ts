import { layout } from "../../host/addon.js";
import type { Entity } from "../../schema/entity.js";
import {
  checkInteger,
  checkOneEntity,
  checkOptions,
  expected,
  LABEL,
} from "../../schema/errors/index.js";
import { checkList } from "../client/definitions.js";
import { bytesOf } from "../client/input.js";
import type { Link } from "./link.js";
import { checkRadius, LiveSharedView } from "./shared-view.js";
import type { Peer, PeerOptions } from "./types.js";

const OPTIONS = ["entity", "radius", "views", "maxBytes"];
/** A header and a small record. */
const MIN_BYTES = 64;

interface Settings extends Required<PeerOptions> {
  readonly views: readonly LiveSharedView[];
}

const DEFAULTS: Settings = {
  entity: null,
  radius: 0,
  views: Object.freeze([]),
  maxBytes: Infinity,
};

/** Its own array, since the message may lie in memory that another thread writes to. */
const acknowledgement = new Uint8Array(layout.ackBytes);

function updated(link: Link, old: Settings, options: Record<string, unknown>): Settings {
  const { storage } = link;
  const { entity = old.entity, radius = old.radius } = options;
  const { views = old.views, maxBytes = old.maxBytes } = options;
  if (entity !== null && entity !== old.entity && !storage.entities.isAlive(entity))
    throw storage.entities.notAlive(entity);
  if (radius !== old.radius) checkRadius(radius, link);
  checkList(views, "views");
  if (maxBytes !== Infinity) checkInteger(maxBytes, "maxBytes", MIN_BYTES, 2 ** 32 - 1);
  return {
    entity: entity as Entity | null,
    radius: radius as number,
    views: Object.freeze([...new Set(views)].map((view) => LiveSharedView.check(view, storage))),
    maxBytes: maxBytes as number,
  };
}

export class LivePeer implements Peer {
  readonly #link: Link;
  readonly #id: number;
  readonly #isReliable: boolean;
  /** The replicator's open peers, by their native numbers. */
  readonly #all: Map<number, LivePeer>;
  #settings: Settings;
  #isPaused = false;

  constructor(link: Link, all: Map<number, LivePeer>, options: unknown) {
    checkOptions(options, "connect", [...OPTIONS, "reliable"]);
    const { reliable = true } = options;
    if (typeof reliable !== "boolean") throw expected("reliable must be a boolean", reliable);
    this.#settings = updated(link, DEFAULTS, options);
    const stream = reliable ? undefined : crypto.getRandomValues(new Uint32Array(1))[0];
    this.#id = link.native.connect(stream);
    this.#link = link;
    this.#isReliable = reliable;
    this.#all = all.set(this.#id, this);
    this.#configure();
  }

  get [LABEL](): string {
    return "a peer";
  }

  get entity(): Entity | null {
    return this.#settings.entity;
  }

  get radius(): number {
    return this.#settings.radius;
  }

  get views(): readonly LiveSharedView[] {
    return this.#settings.views;
  }

  get maxBytes(): number {
    return this.#settings.maxBytes;
  }

  get reliable(): boolean {
    return this.#isReliable;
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
    this.#settings = updated(this.#link, this.#settings, options);
    this.#configure();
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

  resync(): void {
    if (!this.closed) this.#link.native.restart(this.#id);
  }

  close(): void {
    if (this.closed) return;
    this.#all.delete(this.#id);
    this.#link.native.close(this.#id);
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #override(entity: Entity, isShown: boolean | undefined): void {
    if (this.closed || !this.#link.storage.entities.isAliveHandle(entity)) return;
    this.#link.native.setOverride(this.#id, entity, isShown);
  }

  #configure(): void {
    if (this.closed) return;
    const { entity, radius, maxBytes } = this.#settings;
    const cap = maxBytes === Infinity ? undefined : maxBytes;
    this.#link.native.configure(this.#id, entity ?? 0, radius, this.#isPaused, cap);
  }
}
