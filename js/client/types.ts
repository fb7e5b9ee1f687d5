import type { InterpolationList } from "../schema/blend.js";
import type { Entity } from "../schema/entity.js";
import type { ExitReason, ReaderObservable, ReadonlyQuery, WorldReader } from "../schema/reader.js";
import type { Term } from "../schema/terms.js";
import type {
  AnyComponent,
  AnyRelation,
  AnySingleton,
  EventChannel,
  Tag,
} from "../schema/types.js";

/** What a server can send. */
export type Replicable = AnyComponent | Tag | AnyRelation | AnySingleton | EventChannel;

export interface ReplicaOptions {
  /** How far back `at` reaches: 32 ticks by default. */
  readonly historyTicks?: number;
  /** Floats are linear, unless listed as angles in radians or as changing in steps. */
  readonly interpolate?: InterpolationList;
}

/** A replica at a tick that may be a fraction. Read it at once: later packets wear it away. */
export type ReplicaPast = Omit<WorldReader, "on" | "reader" | "entityCount">;

/** A replica always gives the reason. */
export interface ExitObservable {
  on<Terms extends readonly Term[]>(
    event: "exit",
    query: ReadonlyQuery<Terms>,
    observer: (entity: Entity, reason: ExitReason) => void,
    options?: { existing?: boolean },
  ): () => void;
  on(
    event: "despawn",
    entity: Entity,
    observer: (entity: Entity, reason: Exclude<ExitReason, "changed">) => void,
  ): () => void;
}

export type ReplicaOn = ExitObservable["on"] & ReaderObservable["on"];
