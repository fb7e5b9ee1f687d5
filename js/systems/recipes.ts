// Says what a kernel's calls do, so that `src/executor/effects.rs` can make them.
//
// A kernel's effects are recorded as numbers, and sorted by row. JavaScript gives the executor a
// recipe for each call site, by which it writes and applies the same words as an iteration would.
// Where that is not enough, as for observers, JavaScript makes the calls on the context that `each`
// would have had. The random kernels hold both ways to one result.
import { type BatchEntry, layout } from "../host/addon.js";
import { DISABLED } from "../schema/define.js";
import { type ComponentInfo, infoOf } from "../schema/info.js";
import { ChildOf } from "../schema/relations.js";
import { definitionsOf, type Used } from "../schema/system/uses.js";
import type { Effect } from "./effects.js";

type Recipe = BatchEntry["recipes"][number];
type Piece = NonNullable<Recipe["pieces"]>[number];

const { opAdd, opDespawn, opEmit, opRemove, opSpawn } = layout;
const OPS: Record<string, number> = {
  add: opAdd,
  despawn: opDespawn,
  disable: opAdd,
  disableTree: opAdd,
  emit: opEmit,
  enable: opRemove,
  enableTree: opRemove,
  remove: opRemove,
  spawn: opSpawn,
};
const CHILD_OF = infoOf(ChildOf);

const pairOf = ({ id, targetId }: ComponentInfo): Piece => ({
  words: [id, targetId],
  scalar: "f64",
});

/** A kernel's, by site. */
export class Recipes {
  readonly list: Recipe[] = [];
  /** What its structural changes add or remove, but for despawns. */
  readonly changed: ComponentInfo[] = [];
  despawns = false;
  /** Whether it has any call but an accumulator's. */
  records = false;
  /** False if some call takes checks or objects that only JavaScript has. */
  areComplete = true;

  constructor(effects: readonly Effect[], uses: readonly Used[]) {
    const accumulators = uses.filter(({ kind }) => kind === "accumulator");
    for (const effect of effects) {
      const { site, method } = effect;
      const used = effect.used === undefined ? undefined : uses[effect.used];
      if (method === "accumulate") {
        const place = uses.slice(0, effect.used).filter((it) => accumulators.includes(it)).length;
        this.list.push({ site, accumulator: place });
        continue;
      }
      this.records = true;
      this.despawns ||= method === "despawn";
      this.list.push({ site, op: OPS[method], pieces: this.#piecesOf(effect, used) });
    }
  }

  #piecesOf({ method, entities, fields, hasParent }: Effect, used: Used | undefined): Piece[] {
    if (method === "despawn") return [];
    this.areComplete &&= !method.endsWith("Tree");
    const records = used === undefined ? [DISABLED] : definitionsOf(used);
    const pieces: Piece[] = [];
    let open = 0;
    if (used?.kind === "template") {
      this.changed.push(...used.parts.components);
      this.areComplete &&= used.parts.extras.length === 0;
      pieces.push({ words: used.parts.words });
      open = used.parts.components.length === 1 ? 0 : -1;
    } else {
      const [info] = records;
      if (method !== "emit") this.changed.push(info);
      this.areComplete &&= entities < 2 || (method === "add" && !info.traits.acyclic);
      pieces.push(entities < 2 ? { words: [info.id] } : pairOf(info));
    }
    for (const { record, field, optional } of fields) {
      const { id, codec } = records[record].fields[field];
      if (record !== open) pieces.push({ words: [records[record].id] });
      open = record;
      // Words that are always there go with the next value, which saves a step for each call.
      const before =
        optional || pieces[pieces.length - 1].scalar ? [] : (pieces.pop() as Piece).words;
      pieces.push({ words: [...before, id], scalar: codec.scalar, length: codec.cells, optional });
    }
    if (!hasParent) return pieces;
    this.changed.push(CHILD_OF);
    return [...pieces, { ...pairOf(CHILD_OF), optional: true }];
  }
}
