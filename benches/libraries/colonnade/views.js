// Colonnade's readers of changes, sorted queries and hierarchies.
import { ChildOf, changed, hierarchy, system, write } from "../../../index.js";
import { compile, digestStep } from "../shared/loops.js";

const placing = (Local, Global, body) =>
  system({
    name: "place",
    query: [Local, write(Global), hierarchy(ChildOf)],
    uses: { parents: ChildOf, globals: Global },
    [body]: (local, global, { entity, parents, globals }) => {
      const parent = parents.target(entity);
      if (parent) {
        const above = globals.at(parent);
        global.x = above.x + local.x;
        global.y = above.y + local.y;
      } else {
        global.x = local.x;
        global.y = local.y;
      }
    },
  });

export function viewCalls(world, components, { incrementer, addSystem }, body) {
  return {
    watch(name, field) {
      const reader = world.reader(changed(components[name]), components[name]);
      const source = `(() => {
        const sum = new Float64Array(1);
        const visit = (row) => { sum[0] += row.${field}; };
        return () => { sum[0] = 0; reader.each(visit); return sum[0]; };
      })()`;
      const sumChanged = compile(source, { reader });
      return { increment: incrementer(name, field), addSystem, sumChanged };
    },
    sortedDigest([keyName, key], [name, field]) {
      const query = world.query(components[name]).sortBy(components[keyName][key], "asc");
      const source = `(() => {
        const digest = new Int32Array(1);
        const visit = (row) => { digest[0] = ${digestStep("digest[0]", `row.${field}`)}; };
        return (start) => { digest[0] = start; query.each(visit); return digest[0]; };
      })()`;
      return compile(source, { query });
    },
    setParent: (child, parent) => world.add(child, ChildOf(parent)),
    propagator() {
      const { Local, Global } = components;
      world.addSystems(placing(Local, Global, body));
      return () => world.step();
    },
  };
}
