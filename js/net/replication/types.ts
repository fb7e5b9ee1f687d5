import type { AnyQuery } from "../../schema/api/reader.js";
import type { Entity } from "../../schema/entity.js";
import type { FieldType } from "../../schema/fields/types.js";
import type { ChildOf } from "../../schema/relations.js";
import type { SpatialIndex } from "../../schema/spatial.js";
import type { AnyComponent, Field, Tag } from "../../schema/types.js";
import type { Replicated } from "../client/types.js";

/** In TypeScript, options that are kept in a variable need `as const` or `satisfies ReplicatorOptions`. */
export interface ReplicatorOptions {
  readonly components: readonly Replicated[];
  /** A `t.ref()` field, or `ChildOf` for all ancestors. An entity that names no owner is its own. */
  readonly owner?: Field<FieldType<Entity | null>> | typeof ChildOf;
  /** An integer field. An entity that has it is in view only if it shares a bit with a peer's `mask`. */
  readonly mask?: Field<FieldType<number>>;
  /**
   * Float fields, each with the step that it is rounded to.
   *
   * A change within one step is not sent. NaN, infinities and vast values arrive as they are.
   */
  readonly quantize?: readonly (readonly [Field<FieldType, unknown>, number])[];
  /** Without one, every peer has every entity in view. */
  readonly interest?: SpatialIndex;
  /** What peers control their entities with. */
  readonly input?: InputOptions;
  /** What clients simulate of the entities that they own. It reaches them exact, and at once. */
  readonly predict?: readonly (AnyComponent | Tag)[];
}

export interface InputOptions {
  /** Of numbers, booleans and enums. A peer's entity gets one value of it in each tick. */
  readonly component: AnyComponent;
  /** Fields, each with the least and the most that it is clamped to. */
  readonly ranges?: readonly (readonly [Field<FieldType<number>>, number, number])[];
  /** Fields that are set for exactly one tick each time, however late that is. */
  readonly presses?: readonly Field[];
}

export interface ViewOptions {
  /** A query of the replicated world. */
  readonly sources: AnyQuery;
  /** With a field, each source has its own, and one without that component sees nothing. */
  readonly radius: number | Field<FieldType<number>>;
  /** What is in view stays until it is this far beyond the radius. 0 by default. */
  readonly margin?: number;
}

/** Vision that peers share: all within `radius` of any of `sources`. It is worked out once. */
export interface SharedView extends Required<ViewOptions> {}

export interface PeerOptions {
  /** The centre of its view, which it always sees, and the owner that it stands for. */
  readonly entity?: Entity | null;
  /** 0 by default. `Infinity` needs no entity. */
  readonly radius?: number;
  /** What is in view stays until it is this far beyond the radius. 0 by default. */
  readonly margin?: number;
  /** The bits that the replicator's `mask` field is tested against. 0 by default. */
  readonly mask?: number;
  readonly views?: readonly SharedView[];
  /**
   * Caps each packet. What does not fit waits for the next.
   *
   * From 64 up. Removals take at most half, events half of the rest, and entities what is left, by
   * how long they have waited and how near they are. So an event may arrive before an entity that
   * it names. Only a packet with a single item can be larger.
   */
  readonly maxBytes?: number;
}

export interface ConnectOptions extends PeerOptions {
  /** False for a transport that loses, repeats or reorders packets. */
  readonly reliable?: boolean;
}

export interface ReplicatorStats {
  readonly packets: number;
  readonly bytes: number;
  /** The bytes of values, by the name of their definition. The rest are headers and names of entities. */
  readonly components: Readonly<Record<string, number>>;
}

export interface PeerStats extends ReplicatorStats {
  /** As of the last `encode`: the entities that it may see, and those that wait for its budget or its pause. */
  readonly inView: number;
  readonly waiting: number;
}

/** One client. Once it is closed, its calls do nothing. */
export interface Peer extends Required<PeerOptions>, Disposable {
  readonly reliable: boolean;
  readonly closed: boolean;
  /** A paused peer gets no packets, and catches up afterwards. */
  paused: boolean;
  /** Changes the options that are given. */
  update(options: PeerOptions): void;
  stats(): PeerStats;
  /** Keeps an entity in view, however far away it is. Its private components stay private. */
  show(entity: Entity): void;
  /** Keeps all of an entity and of its descendants from this peer. */
  hide(entity: Entity): void;
  /** Undoes `show` and `hide`. */
  reset(entity: Entity): void;
  /** Takes whatever the client sent. Returns whether it was an acknowledgement, and never throws. */
  ack(message: unknown): boolean;
  /** As `ack`, for inputs too. Returns whether it took the message. */
  receive(message: unknown): boolean;
  /** Makes its next packet a full state, which any replica can start from. */
  resync(): void;
  close(): void;
}
