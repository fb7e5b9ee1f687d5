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
  Tilemap,
} from "../../schema/types.js";

/** What a server can send. */
type Replicable = AnyComponent | Tag | AnyRelation | AnySingleton | Tilemap | EventChannel;

/**
 * A definition, alone or with those who may have it.
 *
 * An event goes by how things stood when it was emitted, which for a kernel is after its writes.
 * For `seeing`, a place counts if it is in range at this `encode` or the one before. In `sameAs`,
 * `null` and NaN match nothing.
 */
export type Replicated =
  | Replicable
  | {
      readonly component: AnyComponent | Tag | AnyRelation;
      /** Without it, all who have the entity in view. `"all"` is whatever their interest. */
      readonly to?: "owner" | "all" | { readonly sameAs: Field };
    }
  | { readonly component: AnySingleton | Tilemap; readonly to?: "all" }
  | {
      readonly component: EventChannel;
      readonly to?:
        | "all"
        | { readonly owner: EventRef }
        | { readonly seeing: EventRef }
        /** To the peers whose entity's field equals the event's. */
        | { readonly sameAs: readonly [Field<FieldType, "event">, Field] };
    };

/** One of the event's own `t.ref()` fields, such as `Hit.victim`. */
type EventRef = Field<FieldType<Entity | null>, "event">;

export interface ReplicaOptions {
  /** How far back `at` reaches: 32 ticks by default. */
  readonly historyTicks?: number;
  /** Floats are linear, unless listed as angles in radians or as changing in steps. */
  readonly interpolate?: InterpolationList;
  /** With `"skip"`, definitions and fields that only one side has are no error. */
  readonly unknown?: "throw" | "skip";
}

/**
 * A replica at a tick that may be a fraction. Read it at once: later packets wear it away.
 *
 * Floats are linear between an entity's own two updates, however many packets were lost or had no
 * room for it. All else is as in the earlier packet, and so is an entity that was teleported or
 * given another parent. One whose next update has not arrived stands still.
 */
export type ReplicaPast = Omit<WorldReader, "on" | "reader" | "entityCount" | "tilemap">;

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
