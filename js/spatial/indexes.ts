import type { TrackedStorage } from "../changes/tracked-storage.js";
import { EcsError } from "../schema/errors/index.js";
import type { SpatialInfo } from "../schema/spatial.js";
import type { ComponentState } from "../store/component-state.js";
import { SCRIPT } from "../store/mode.js";
import { LiveIndex } from "./live-index.js";
import { Searches } from "./searches.js";

/** A world's spatial indexes, and the moment that their searches see. */
export class Indexes {
  /** Those in the uses of the innermost JavaScript body under way. */
  running: readonly SpatialInfo[] = [];
  /** The keys of those that `world.register` was given. */
  readonly registered = new Set<string>();
  /** The components whose values are captured before each body. */
  readonly captured = new Set<ComponentState>();
  readonly #byName = new Map<string, LiveIndex>();
  readonly #fromStart = new Map<LiveIndex, Searches>();
  readonly #fromFirstSearch = new Map<LiveIndex, Searches>();
  readonly #capturing: LiveIndex[] = [];
  /** Counts the bodies that have started. */
  #starts = 0;

  constructor(private readonly storage: TrackedStorage) {}

  /** Whether any search could tell that a body has started. */
  get areInUse(): boolean {
    return this.#fromStart.size + this.#fromFirstSearch.size > 0;
  }

  of(info: SpatialInfo): LiveIndex {
    this.storage.mirror.checkOpen();
    const index = this.#byName.get(info.name) ?? new LiveIndex(this.storage, info);
    this.#byName.set(info.name, index);
    if (index.info.key === info.key) return index;
    const remedy = "rename one of them or, after a hot reload, make a new world";
    const message = `this world already has another spatial index named ${info.name}, with other options: ${remedy}`;
    throw new EcsError("DUPLICATE_NAME", message);
  }

  register(info: SpatialInfo): void {
    this.fromStart(info);
    this.registered.add(info.key);
  }

  /** To be called at the start of each JavaScript body. */
  capture(): void {
    this.#starts++;
    for (let at = 0; at < this.#capturing.length; at++) this.#capturing[at].capture();
  }

  /** Searches that see a system's start. From here on, each body starts with a capture. */
  fromStart(info: SpatialInfo): Searches {
    const [index, { mode }] = [this.of(info), this.storage];
    const known = this.#fromStart.get(index);
    if (known !== undefined) return known;
    if (mode.isIn(SCRIPT)) index.capture();
    this.#capturing.push(index);
    for (const state of index.states) this.captured.add(state);
    const searches = new Searches(info, index, () => mode.isIn(SCRIPT) || index.capture());
    this.#fromStart.set(index, searches);
    return searches;
  }

  /** Searches that see the moment of a system's first one. They need a copy of their own. */
  fromFirstSearch(info: SpatialInfo): Searches {
    const [index, { mode }] = [this.of(info), this.storage];
    const known = this.#fromFirstSearch.get(index);
    if (known !== undefined) return known;
    const own = new LiveIndex(this.storage, info);
    let capturedIn = -1;
    const searches = new Searches(info, own, () => {
      if (capturedIn !== this.#starts || !mode.isIn(SCRIPT)) own.capture();
      capturedIn = this.#starts;
    });
    this.#fromFirstSearch.set(index, searches);
    return searches;
  }
}
