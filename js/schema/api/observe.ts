import type { Entity } from "../entity.js";
import type { Term } from "../terms.js";
import type { ANY, Carried, Pair } from "../types.js";
import type { Query } from "./query.js";
import type { ReaderObservable } from "./reader.js";
export type ComponentEvent = "add" | "remove" | "change" | "enable" | "disable";

interface WorldObservable {
  on(
    event: ComponentEvent,
    definition: Carried | Pair | typeof ANY,
    observer: (entity: Entity) => void,
    options?: { entity?: Entity },
  ): () => void;
  on<Terms extends readonly Term[]>(
    event: "enter" | "exit",
    query: Query<Terms>,
    observer: (entity: Entity) => void,
    options?: { existing?: boolean },
  ): () => void;
}

/** What any reader can observe, and what only a world can. It returns the way to stop. */
export type Observe = ReaderObservable["on"] & WorldObservable["on"];
