// Values between two ticks. A replica and a history share this, so that a server sees what its client saw.
import type { Interpolation } from "../schema/api/timeline.js";
import { expected } from "../schema/errors/index.js";
import type { Codec } from "../schema/fields/codec.js";
import { FieldInfo } from "../schema/info.js";

const MODES = ["angle", "step"];
const TURN = 2 * Math.PI;

export const isFloat = ({ scalar, holdsEntities }: Codec): boolean =>
  !holdsEntities && (scalar === "f32" || scalar === "f64");

export function mixNumbers(from: number, to: number, share: number, isAngle: boolean): number {
  const apart = to - from;
  if (apart === 0 || !Number.isFinite(apart)) return from;
  return from + share * (isAngle ? apart - TURN * Math.round(apart / TURN) : apart);
}

function mix(from: unknown, to: unknown, share: number, isAngle: boolean): unknown {
  if (typeof from !== "number") {
    const [first, second] = [from as number[], to as number[]];
    if (first.length !== second.length) return from;
    return first.map((element, at) => mix(element, second[at], share, isAngle));
  }
  return mixNumbers(from, to as number, share, isAngle);
}

/** Floats are linear unless listed, and everything else steps. */
export class Blender {
  readonly #modes = new Map<number, Interpolation>();

  constructor(list: unknown = []) {
    const rule = 'interpolate must list fields of floats, as in [[Heading.angle, "angle"]]';
    if (!Array.isArray(list)) throw expected(rule, list);
    for (const entry of list) {
      const [field, mode] = Array.isArray(entry) ? entry : [entry];
      if (!(field instanceof FieldInfo && isFloat(field.codec))) throw expected(rule, field);
      if (!MODES.includes(mode)) throw expected(`${field.path} takes ${MODES.join(" or ")}`, mode);
      this.#modes.set(field.id, mode);
    }
  }

  modeOf(field: FieldInfo): Interpolation | "linear" {
    return isFloat(field.codec) ? (this.#modes.get(field.id) ?? "linear") : "step";
  }

  between<Value>(field: FieldInfo, from: Value, to: Value, share: number): Value {
    const mode = this.modeOf(field);
    if (mode === "step") return from;
    const mixed = mix(from, to, share, mode === "angle") as number | number[];
    if (field.codec.scalar !== "f32") return mixed as Value;
    return (typeof mixed === "number" ? Math.fround(mixed) : mixed.map(Math.fround)) as Value;
  }
}
