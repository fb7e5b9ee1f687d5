// Changes, order and hierarchies, for libraries whose columns are indexed by an entity's id.
// `id(entity)` gives the expression for the id of the entity in an expression.
import { compile, digestStep } from "./loops.js";

/** A function of a list of entities that sums a column. */
export const columnSum = (column, id) =>
  compile(
    `(entities) => {
      let sum = 0;
      for (let i = 0; i < entities.length; i++) sum += column[${id("entities[i]")}];
      return sum;
    }`,
    { column },
  );

/** The pass, with `statement` after each of its writes. */
export const announcing = (pass, statement) => ({
  ...pass,
  row: pass.row.toString().replace(/\w+\.\w+ [-+*/]?= [^;]+;/g, `$& ${statement};`),
});

/** Keeps `ids` from one call to the next: V8 sorts a list that is nearly in order in linear time. */
export const sortedDigest = (ids, keys, column) =>
  compile(
    `(() => {
      const byKey = (a, b) => keys[a] - keys[b] || a - b;
      ids.sort(byKey);
      return (digest, isDirty) => {
        if (isDirty) ids.sort(byKey);
        for (let i = 0; i < ids.length; i++) digest = ${digestStep("digest", "column[ids[i]]")};
        return digest;
      };
    })()`,
    { ids, keys, column },
  );

/** A hierarchy that is only walked needs no relation. The sums are whole numbers, exact in any type. */
export function parentArray(stores, capacity, idOf, listAll) {
  const parents = new Int32Array(capacity + 2).fill(-1);
  const depth = (id) => (id < 0 ? 0 : 1 + depth(parents[id]));
  const source = `() => {
    for (let i = 0; i < ids.length; i++) {
      const id = ids[i];
      const above = parents[id];
      x[id] = above < 0 ? localX[id] : x[above] + localX[id];
      y[id] = above < 0 ? localY[id] : y[above] + localY[id];
    }
  }`;
  return {
    setParent(child, parent) {
      parents[idOf(child)] = idOf(parent);
    },
    propagator() {
      const ids = Int32Array.from(listAll(), idOf).sort((a, b) => depth(a) - depth(b) || a - b);
      const { Local, Global } = stores;
      return compile(source, { ...Global, localX: Local.x, localY: Local.y, parents, ids });
    },
  };
}
