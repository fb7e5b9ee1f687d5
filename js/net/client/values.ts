// From values as they came to values as users get them.
import type { Codec, Liveness } from "../../schema/fields/codec.js";
import { ListCodec } from "../../schema/fields/sequences.js";
import type { ComponentInfo } from "../../schema/info.js";
import type { Raw, Row } from "./fields.js";

const cell = new Float64Array(1);

/** A copy that users may keep and change. */
export function present(codec: Codec, raw: Raw, world: Liveness): unknown {
  if (typeof raw === "number") {
    if (codec.kind === codec.scalar && codec.kind !== "bool") return raw;
    cell[0] = raw;
    return codec.load(cell, 0, world);
  }
  if (typeof raw === "string") return raw;
  if (raw instanceof Uint8Array) return raw.slice();
  if (codec instanceof ListCodec) return raw.map((it) => present(codec.element, it, world));
  return new codec.Column(raw as number[]);
}

/** An object that has a definition's methods. */
export const withMethods = (info: ComponentInfo): object =>
  Object.create(info.traits.methods ?? Object.prototype);

export function copyRow({ fields }: ComponentInfo, row: Row, world: Liveness, out: object = {}) {
  for (let at = 0; at < fields.length; at++)
    (out as Record<string, unknown>)[fields[at].name] = present(fields[at].codec, row[at], world);
  return out;
}

/** A ref to an entity out of view is the same as none. */
function isSame(a: Raw, b: Raw, worlds: readonly [Liveness, Liveness] | undefined): boolean {
  if (typeof a === "object" && typeof b === "object") {
    if (a.length !== b.length) return false;
    for (let at = 0; at < a.length; at++) if (!isSame(a[at], b[at], worlds)) return false;
    return true;
  }
  if (worlds === undefined) return Object.is(a, b);
  return (worlds[0].isAlive(a) ? a : 0) === (worlds[1].isAlive(b) ? b : 0);
}

/** Whether two rows read the same, each in its own world. */
export function readTheSame(
  { fields }: ComponentInfo,
  a: Row,
  b: Row,
  worlds: readonly [Liveness, Liveness],
): boolean {
  return fields.every(({ codec }, at) =>
    isSame(a[at], b[at], codec.holdsEntities ? worlds : undefined),
  );
}
