import type { ExitReason, ReadonlyQuery, WorldReader } from "../../schema/api/reader.js";
import type { InterpolationList } from "../../schema/api/timeline.js";
import type { Bytes } from "../../schema/bytes.js";
import type { Entity } from "../../schema/entity.js";
import type { Term } from "../../schema/terms.js";
import type { Field, SchemaOf, Tag, Values, WithFields } from "../../schema/types.js";
import type { ReplicatorOptions } from "../replication/types.js";

export interface PredictionOptions {
  /** Takes each message for `peer.receive`. It fills an `ArrayBuffer` of its own. */
  readonly send: (bytes: Bytes) => void;
  /** As for a `Replica`. Give the server's history the same. */
  readonly interpolate?: InterpolationList;
}

/** What `update` takes: any fields of the input's component. */
export type InputOf<Net extends ReplicatorOptions> = Net["input"] extends {
  component: infer Input extends WithFields;
}
  ? Partial<Values<SchemaOf<Input>>>
  : Readonly<Record<string, number | boolean | string>>;

/** The first value that the server had otherwise. One that is `undefined` is of a component that was not there. */
export interface Correction {
  readonly tick: number;
  /** As the view knows it. */
  readonly entity: Entity;
  /** Or a tag, whose values are whether it was there. `String(field)` is its name. */
  readonly field: Field | Tag;
  readonly predicted: unknown;
  readonly actual: unknown;
}

export interface PredictionStats {
  readonly corrections: number;
  /** In seconds. */
  readonly roundTrip: number;
  /** In ticks: how far the present is ahead of the last packet, and how far what is drawn is behind it. */
  readonly lead: number;
  readonly delay: number;
}

/** A predicted spawn that the server never made is `"cancelled"`. */
export interface ViewExits {
  on<Terms extends readonly Term[]>(
    event: "exit",
    query: ReadonlyQuery<Terms>,
    observer: (entity: Entity, reason: ExitReason | "cancelled") => void,
    options?: { existing?: boolean },
  ): () => void;
  on(
    event: "despawn",
    entity: Entity,
    observer: (entity: Entity, reason: "despawned" | "left" | "cancelled") => void,
  ): () => void;
}

export type ViewOn = ViewExits["on"] & WorldReader["on"];

export interface PredictedView extends WorldReader {
  readonly on: ViewOn;
}
