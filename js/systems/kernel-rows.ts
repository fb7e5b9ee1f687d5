// How a kernel gets at the rows of its query.
//
// A kernel over picked rows runs on copies. A tile of rows at a time is copied into adjacent
// columns, so the same SIMD code serves, and the written columns are copied back; rows that are
// adjacent already run in place. The lists of rows are kept until the query's rows change. A kernel
// that reads what it wrote to ancestors runs a depth at a time, and the compiler proves that each
// such handle is an ancestor's.
import type { Condition } from "../schema/conditions.js";
import { isInTables, type Shape } from "../schema/shape.js";

/** An overlay has a cell for every row, so wider values are cheaper to pick. */
const MAX_OVERLAID_WIDTH = 64;

export interface KernelRows {
  /** Whether a list of rows is picked and copied. Otherwise it goes through whole tables. */
  readonly arePicked: boolean;
  /** Whether it passes over some rows of those tables. */
  readonly areSelected: boolean;
  /** What is copied for it, and why. */
  readonly copies: string | undefined;
}

/** A sparse component or a relation, or `related`, without which the condition cannot hold. */
function requiredAside({ operator, parts, leaf }: Condition): string | undefined {
  if (leaf !== undefined)
    return isInTables(leaf) ? undefined : "info" in leaf ? leaf.info.name : "a pair";
  const names = parts.map(requiredAside);
  if (operator === "and") return names.find(Boolean);
  return operator === "or" && names.every(Boolean) ? names.join(" or ") : undefined;
}

function whyPicked({ sort, hierarchy, hasChanges, condition, accesses }: Shape) {
  if (sort || hierarchy) return `${sort ? "sortBy" : "hierarchy"} puts them in an order of its own`;
  if (hasChanges) return "added, changed and removed pick single rows";
  const required = requiredAside(condition);
  if (required) return `they must have ${required}, which is not stored in tables`;
  const wide = accesses.find(
    ({ info }) =>
      info.storage !== "table" &&
      info.fields.reduce((sum, { codec }) => sum + codec.width, 0) > MAX_OVERLAID_WIDTH,
  );
  return (
    wide && `${wide.info.name} is not stored in tables, and has over ${MAX_OVERLAID_WIDTH} bytes`
  );
}

export function kernelRowsOf(shape: Shape): KernelRows {
  const why = whyPicked(shape);
  if (why) return { arePicked: true, areSelected: false, copies: `its rows are copied: ${why}` };
  const aside = shape.accesses.flatMap(({ info }) => (info.storage === "table" ? [] : info.name));
  const copies = `only ${aside.join(", ")} is copied, as it is not stored in tables`;
  const areSelected = !shape.leaves.every(isInTables);
  return { arePicked: false, areSelected, copies: aside.length > 0 ? copies : undefined };
}
