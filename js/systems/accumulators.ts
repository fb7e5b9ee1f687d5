// What a system's `accumulate` entries collect. `src/store/accumulate.rs` folds it.
import { allocateExchange } from "../host/allocate.js";
import { EcsError, expected, LABEL } from "../schema/errors/index.js";
import type { FieldInfo } from "../schema/info.js";
import type { SystemInfo } from "../schema/system/system.js";
import { FOLDS, type Used } from "../schema/system/uses.js";
import type { ComponentState } from "../store/component-state.js";
import type { Storage } from "../store/storage.js";

/** An accumulator's place, an entity and a number. */
const WORDS = 3;
const FIRST_VALUES = 256;

export class Accumulators {
  /** A field and a fold for each. */
  readonly description: number[] = [];
  readonly states: ComponentState[] = [];
  /** Whether a JavaScript body of the system is under way. */
  isCollecting = false;
  #values = new Float64Array(0);
  #length = 0;

  constructor(
    private readonly storage: Storage,
    private readonly system: SystemInfo,
  ) {}

  /** Gives the function for the context. */
  add(key: string, { field, fold }: Extract<Used, { kind: "accumulator" }>) {
    const place = this.states.push(this.storage.components.stateOf(field.component)) - 1;
    this.description.push(field.id, FOLDS.indexOf(fold));
    if (field.component.kind === "singleton") {
      return (value: unknown, extra?: unknown) => {
        if (typeof value !== "number" || extra !== undefined)
          throw misuse(key, field, extra ?? value);
        this.#push(place, 0, value);
      };
    }
    return (entity: unknown, value: unknown) => {
      if (typeof value !== "number") throw misuse(key, field, value);
      if (typeof entity === "number") this.#push(place, entity, value);
      else if (entity !== null && entity !== undefined) throw misuse(key, field, entity);
    };
  }

  /** To be called before values are folded into the fields. */
  open(): void {
    for (let at = 0; at < this.states.length; at++) this.states[at].openSome();
  }

  fold(): void {
    const [values, count] = [this.#values, this.#length / WORDS];
    if (this.#length < values.length / 8 && values.length > 2 ** 16)
      this.#values = new Float64Array(0);
    this.#length = 0;
    const { mirror } = this.storage;
    if (count === 0 || mirror.disposed) return;
    this.open();
    mirror.look(() => mirror.native.accumulate(this.description, values, count));
  }

  #push(place: number, entity: number, value: number): void {
    if (!this.isCollecting) {
      const message = `an accumulator of ${this.system[LABEL]} works only while that is running`;
      throw new EcsError("NOT_ALLOWED_NOW", message);
    }
    const at = this.#length;
    if (at === this.#values.length) this.#grow();
    const values = this.#values;
    values[at] = place;
    values[at + 1] = entity;
    values[at + 2] = value;
    this.#length = at + WORDS;
  }

  #grow(): void {
    const grown = allocateExchange(Float64Array, Math.max(FIRST_VALUES * WORDS, 2 * this.#length));
    grown.set(this.#values);
    this.#values = grown;
  }
}

function misuse(key: string, { component, path }: FieldInfo, value: unknown): EcsError {
  const wanted = component.kind === "singleton" ? "only a number" : "an entity and a number";
  return expected(`${key} accumulates ${path}, and takes ${wanted}`, value);
}
