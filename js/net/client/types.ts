import type {
  ExitReason,
  ReaderObservable,
  ReadonlyQuery,
  WorldReader,
} from "../../schema/api/reader.js";
import type { InterpolationList } from "../../schema/api/timeline.js";
import type { Entity } from "../../schema/entity.js";
import type { FieldType } from "../../schema/fields/types.js";
import type { Term } from "../../schema/terms.js";
import type {
  AnyComponent,
  AnyRelation,
  AnySingleton,
  EventChannel,
  Field,
  Tag,
} from "../../schema/types.js";

/** What a server can send. */
type Replicable = AnyComponent | Tag | AnyRelation | AnySingleton | EventChannel;

/** A definition, alone or with those who may have it. */
export type Replicated =
  | Replicable
  | {
      readonly component: AnyComponent | Tag | AnyRelation;
      /** Without it, all who have the entity in view. `"all"` is whatever their interest. */
      readonly to?: "owner" | "all" | { readonly sameAs: Field };
    }
  | { readonly component: AnySingleton; readonly to?: "all" }
  | {
      readonly component: EventChannel;
      /** The others name one of the event's own `t.ref()` fields. */
      readonly to?: "all" | { readonly owner: EventField } | { readonly seeing: EventField };
    };

/** Such as `Hit.victim`. */
type EventField = Field<FieldType<Entity | null>, "event">;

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
