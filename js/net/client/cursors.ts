// What `each` hands to a callback that only reads fields: one object for all entities, in place of copies.
import { mixNumbers } from "../../model/blend.js";
import type { Access } from "../../schema/conditions.js";
import type { Codec } from "../../schema/fields/codec.js";
import type { ComponentInfo } from "../../schema/info.js";
import type { Part } from "./layouts.js";
import type { Scene } from "./scene.js";
import { present } from "./values.js";
import { LAYOUT, NONE, type Version, WORDS } from "./versions.js";

const [OTHER, STEP, LINEAR, ANGLE] = [0, 1, 2, 3];
const MODES = { step: STEP, linear: LINEAR, angle: ANGLE };

const isNumber = ({ kind, scalar }: Codec) => kind === scalar && kind !== "bool";

/** Its subclasses have an accessor for each field, which is as quick as generated code. */
class Values {
  readonly #numbers: Float64Array;
  readonly #others: unknown[];

  constructor(numbers: Float64Array, others: unknown[]) {
    this.#numbers = numbers;
    this.#others = others;
  }

  static classFor({ fields, traits }: ComponentInfo): typeof Values {
    const Own = class extends Values {};
    Object.assign(Own.prototype, traits.methods);
    fields.forEach(({ name, codec }, at) => {
      const ofNumber = {
        get(this: Values) {
          return this.#numbers[at];
        },
        set(this: Values, value: number) {
          this.#numbers[at] = value;
        },
      };
      const ofOther = {
        get(this: Values) {
          return this.#others[at];
        },
        set(this: Values, value: unknown) {
          this.#others[at] = value;
        },
      };
      Object.defineProperty(Own.prototype, name, isNumber(codec) ? ofNumber : ofOther);
    });
    return Own;
  }
}

const classes = new WeakMap<ComponentInfo, typeof Values>();

/** For one argument of one iteration. It is not for relations. */
export class Cursor {
  readonly #info: ComponentInfo;
  readonly #values: Values;
  readonly #numbers: Float64Array;
  readonly #others: unknown[];
  readonly #modes: number[];
  /** By layout. */
  readonly #parts: (Part | null | undefined)[];

  constructor(
    private readonly scene: Scene,
    { info }: Access,
  ) {
    const Own = classes.get(info) ?? Values.classFor(info);
    classes.set(info, Own);
    this.#info = info;
    this.#numbers = new Float64Array(info.fields.length);
    this.#others = info.fields.map(() => null);
    this.#values = new Own(this.#numbers, this.#others);
    this.#modes = info.fields.map((it) =>
      isNumber(it.codec) ? MODES[scene.blender.modeOf(it)] : OTHER,
    );
    this.#parts = [];
  }

  /** The scene must have been asked for this version last. */
  load(version: Version): object | null {
    const { scene } = this;
    const part = this.#partOf(version);
    if (part === null) return null;
    const { later, share } = scene;
    const { cells } = scene.versions;
    const next = later === NONE ? null : this.#partOf(later);
    const modes = this.#modes;
    const numbers = this.#numbers;
    let hasOthers = false;
    for (let at = 0; at < modes.length; at++) {
      const field = part.fields[at];
      if (modes[at] === OTHER || field === undefined) {
        hasOthers = true;
        continue;
      }
      const from = field.numberAt(cells, version + WORDS + part.places[at]);
      const towards = next === null || modes[at] === STEP ? undefined : next.fields[at];
      if (towards === undefined) numbers[at] = from;
      else {
        const to = towards.numberAt(cells, later + WORDS + (next as Part).places[at]);
        const mixed = mixNumbers(from, to, share[0], modes[at] === ANGLE);
        numbers[at] = field.isSingle ? Math.fround(mixed) : mixed;
      }
    }
    if (hasOthers) this.#loadOthers(version, part, next);
    return this.#values;
  }

  #loadOthers(version: Version, part: Part, next: Part | null): void {
    const { scene } = this;
    const { later } = scene;
    const share = scene.share[0];
    const { fields } = this.#info;
    for (let at = 0; at < fields.length; at++) {
      if (this.#modes[at] !== OTHER && part.fields[at] !== undefined) continue;
      let raw = scene.raw(version, part, at);
      if (next !== null && typeof raw === "object")
        raw = scene.blender.between(fields[at], raw, scene.raw(later, next, at), share);
      if (this.#modes[at] === OTHER) this.#others[at] = present(fields[at].codec, raw, scene);
      else this.#numbers[at] = raw as number;
    }
    // Reading a ref asks the scene for another version.
    scene.later = later;
    scene.share[0] = share;
  }

  #partOf(version: Version): Part | null {
    const { versions } = this.scene;
    const id = versions.cells[version + LAYOUT];
    const known = id < this.#parts.length ? this.#parts[id] : undefined;
    if (known !== undefined) return known;
    while (this.#parts.length <= id) this.#parts.push(undefined);
    this.#parts[id] = versions.layouts[id].partOf(this.#info) ?? null;
    return this.#parts[id];
  }
}
