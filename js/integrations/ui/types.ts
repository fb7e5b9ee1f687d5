import type { AnyQuery, ExitReason, ReadonlyQuery } from "../../schema/api/reader.js";
import type { Entity } from "../../schema/entity.js";
import type { Term } from "../../schema/terms.js";
import type {
  ANY,
  AnyComponent,
  AnyObjectComponent,
  AnyRelation,
  AnySingleton,
  Carried,
  EventChannel,
  Pair,
  Schema,
  Values,
} from "../../schema/types.js";
import type { MaybeEntity } from "./hold.js";

export type { MaybeEntity };
/** What has a value as a whole. */
export type Whole = AnyComponent | Pair | AnyObjectComponent;
export type Selected = readonly Term[] | AnyQuery;

/** An argument of Solid's bindings may be an accessor. */
type Given<T, Reactive> = Reactive extends true ? T | (() => T) : T;
type Presence = "add" | "remove" | "change";
type OfOne<Reactive> = { entity?: Given<MaybeEntity, Reactive> };

/** The forms of `on`, and one for events. */
export interface On<Reactive extends boolean> {
  (
    event: Presence,
    relation: Given<AnyRelation | Pair, Reactive>,
    observer: (entity: Entity, target: Entity) => void,
    options?: OfOne<Reactive>,
  ): void;
  (
    event: Presence,
    any: typeof ANY,
    observer: (entity: Entity, definition: Carried, target?: Entity) => void,
    options?: OfOne<Reactive>,
  ): void;
  /** Only a world has `"enable"` and `"disable"`. */
  (
    event: Presence | "enable" | "disable",
    definition: Given<Carried | Pair | typeof ANY, Reactive>,
    observer: (entity: Entity) => void,
    options?: OfOne<Reactive>,
  ): void;
  (event: "change", singleton: AnySingleton, observer: () => void): void;
  <Terms extends readonly Term[]>(
    event: "enter" | "exit",
    query: Given<ReadonlyQuery<Terms>, Reactive>,
    observer: (entity: Entity, reason?: ExitReason) => void,
    options?: { existing?: boolean },
  ): void;
  (
    event: "despawn",
    entity: Given<MaybeEntity, Reactive>,
    observer: (entity: Entity, reason?: ExitReason) => void,
  ): void;
  (event: "restore", observer: () => void): void;
  /** In each frame, the events since the last. */
  <S extends Schema>(event: EventChannel<S>, visit: (event: Values<S>) => void): void;
}
