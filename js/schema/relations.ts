import { define, newInfo, traitsOf } from "./define.js";
import type { Fields, Migration, OldValues, SchemaFrom } from "./definitions.js";
import { INDEXES } from "./entity.js";
import { expected, show } from "./errors/index.js";
import { type ComponentInfo, infoOfKind, Packed } from "./info.js";
import { ANY, type NoFields, type Relation } from "./types.js";

export interface RelationOptions<F extends Fields, Exclusive extends boolean, Old = OldValues>
  extends Migration<SchemaFrom<F>, Old> {
  /** The data of each pair. */
  fields?: F;
  /** A source has at most one target: a new one replaces the old. */
  exclusive?: Exclusive;
  /** A pair that would close a cycle is refused. */
  acyclic?: boolean;
  /** Remove the pair (the default), despawn its source, or keep it with its dead target. */
  onTargetDespawn?: "clear" | "despawn" | "orphan";
}

const double = new Float64Array(1);
const halves = new Int32Array(double.buffer);

/** Whether it could be an entity, dead or alive. */
export function isHandle(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= INDEXES;
}

export function checkTarget(target: unknown, taker: string): asserts target is number {
  if (isHandle(target)) return;
  throw expected(`${taker} takes an entity as its target`, target);
}

/** `values` is the relation's own packing of the pair's fields. */
export function pairOf(info: ComponentInfo, target: number, values: Packed = info.bare): Packed {
  double[0] = target;
  const head = [info.id, info.targetId, halves[0], halves[1]];
  const words = values.words.length > 1 ? head.concat(values.words.slice(1)) : head;
  return new Packed(info.bare.components, words, [{ info, target }]);
}

/**
 * Defines a kind of link from a source entity to a target. Pairs make no tables.
 *
 * `exclusive` gives a source one target, which a new one replaces. `acyclic` refuses a pair that
 * would close a cycle. When a target dies, `onTargetDespawn` decides: `"clear"` removes the pair,
 * `"despawn"` despawns the source, and `"orphan"` keeps the pair. Adding a pair with a dead target
 * is an error, unless it dies while the change waits in the command buffer: then the pair is left
 * out.
 */
export function relation<
  const F extends Fields = NoFields,
  const Exclusive extends boolean = false,
  Old = OldValues,
>(
  name: string,
  options: RelationOptions<F, Exclusive, Old> = {},
): Relation<SchemaFrom<F>, Exclusive> {
  const owner = `relation ${show(name)}`;
  const traits = traitsOf(owner, options, ["fields", "exclusive", "acyclic", "onTargetDespawn"]);
  const info = newInfo("relation", name, options.fields ?? [], traits);
  return define(info, (target: unknown, values: unknown) => {
    if (target === ANY && values === undefined) return info.bare;
    checkTarget(target, name);
    return pairOf(info, target, info.bundle(values));
  });
}

/** A child has one parent, and is despawned with it. */
export const ChildOf: Relation<NoFields, true> = relation("ChildOf", {
  exclusive: true,
  acyclic: true,
  onTargetDespawn: "despawn",
});

/** Links what `instantiate` makes to what it copied. */
export const IsA: Relation<NoFields, true> = relation("IsA", { exclusive: true, acyclic: true });

export const CHILD_OF = infoOfKind("relation", ChildOf);
