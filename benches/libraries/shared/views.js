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
      return (digest) => {
        ids.sort(byKey);
        for (let i = 0; i < ids.length; i++) digest = ${digestStep("digest", "column[ids[i]]")};
        return digest;
      };
    })()`,
    { ids, keys, column },
  );

/** A function of a list of entities, parents first. The sums are whole numbers, exact in any type. */
export const propagation = ({ Local, Global }, parentOf, id) =>
  compile(
    `(entities) => {
      for (let i = 0; i < entities.length; i++) {
        const id = ${id("entities[i]")};
        const parent = parentOf(entities[i]);
        if (parent === undefined) {
          x[id] = localX[id];
          y[id] = localY[id];
        } else {
          const above = ${id("parent")};
          x[id] = x[above] + localX[id];
          y[id] = y[above] + localY[id];
        }
      }
    }`,
    { ...Global, localX: Local.x, localY: Local.y, parentOf },
  );
