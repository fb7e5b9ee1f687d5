import { on } from "../../model/observer.js";
import type { EventReader, ReadonlyTilemap, WorldReader } from "../../schema/api/reader.js";
import type { NumberArray } from "../../schema/fields/codec.js";
import type { EventChannel, Schema, Tilemap } from "../../schema/types.js";
import { Queries } from "../client/query.js";
import { Reads } from "../client/reads.js";
import type { Stage } from "./stage.js";
import type { ViewOn } from "./types.js";

/** What a prediction gives to draw from. */
export class View extends Reads implements WorldReader {
  readonly #stage: Stage;
  readonly #source: Pick<WorldReader, "reader" | "tilemap">;

  constructor(stage: Stage, source: Pick<WorldReader, "reader" | "tilemap">) {
    super(new Queries(stage.present));
    this.#stage = stage;
    this.#source = source;
  }

  get tick(): number {
    return this.#stage.present.tick;
  }

  get entityCount(): number {
    return this.#stage.present.entityCount;
  }

  reader<S extends Schema>(event: EventChannel<S>): EventReader<S> {
    return this.#source.reader(event);
  }

  tilemap<Data extends NumberArray>(tilemap: Tilemap<Data>): ReadonlyTilemap<Data> {
    return this.#source.tilemap(tilemap);
  }

  readonly on: ViewOn = (...given: unknown[]) => on(this.#stage.observers, given);
}
