import { same } from "../../model/same.js";
import type { WorldReader } from "../../schema/api/reader.js";
import type { Entity } from "../../schema/entity.js";
import { isEcsError } from "../../schema/errors/index.js";
import { observe } from "./observe.js";
import type { Source } from "./source.js";

/** Something to read of a world. */
export interface Reading<Raw = unknown> {
  /** Equal, element by element, for two that read the same. Its length is fixed for each kind. */
  readonly key: readonly unknown[];
  reader(world: WorldReader): () => Raw;
  /** What users get in place of the raw value. It is called only when that has changed. */
  present?(raw: Raw): unknown;
  /** If it reads an object component, whose changes show only by `markChanged`. */
  readonly marked?: { readonly entity: Entity; readonly component: unknown };
}

/** A new one for each change, so that a change within an object can be told. */
export interface Snapshot {
  readonly value: unknown;
}

/**
 * Reads a value again in every frame. Unlike observers, that sees every kind of change (a restore, a
 * new order, a ref whose target has gone), and costs a tick nothing.
 */
export class Watch {
  readonly #read: () => unknown;
  #raw: unknown;
  #latest: Snapshot | undefined;

  constructor(
    private readonly source: Source,
    private readonly reading: Reading,
  ) {
    this.#read = reading.reader(source.world);
  }

  /** The same snapshot for as long as the value is the same. A disposed world keeps its last. */
  readonly snapshot = (): Snapshot => {
    let raw: unknown;
    try {
      raw = this.#read();
    } catch (error) {
      if (this.#latest !== undefined && isEcsError(error, "WORLD_DISPOSED")) return this.#latest;
      throw error;
    }
    const { marked, present } = this.reading;
    const isSame = marked === undefined ? same(raw, this.#raw) : Object.is(raw, this.#raw);
    if (this.#latest === undefined || !isSame) {
      this.#raw = raw;
      this.#latest = { value: present === undefined ? raw : present(raw) };
    }
    return this.#latest;
  };

  readonly subscribe = (notify: () => void): (() => void) => {
    let told = this.#latest;
    let isMarked = false;
    const stopPolling = this.source.poller.add(() => {
      if (isMarked && this.#latest !== undefined) this.#latest = { ...this.#latest };
      isMarked = false;
      try {
        if (this.snapshot() === told) return;
        told = this.#latest;
      } catch {
        // The framework meets the error when it reads, and gives it to an error boundary.
      }
      notify();
    });
    const { marked } = this.reading;
    if (marked === undefined) return stopPolling;
    const mark = () => {
      isMarked = true;
    };
    const { component, entity } = marked;
    // A read is of whichever entity has the handle.
    const scope = { entity, accepts: () => this.source.world.isAlive(entity) };
    const stopObserving = observe(this.source, ["change", component, mark, { entity }], scope);
    return () => {
      stopPolling();
      stopObserving();
    };
  };
}
