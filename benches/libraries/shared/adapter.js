// What the adapters have in common. The README lists the calls that an adapter offers.
import { compile } from "./loops.js";

export const mapValues = (object, map) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value, key)]));

/** The untimed calls, for a library that has no bulk forms of them. */
export function oneByOne({ spawner, get, set }) {
  return {
    spawner,
    populate: (count, values) => Array.from({ length: count }, spawner(values)),
    read: (entities, name, field) => entities.map((entity) => get(entity, name, field)),
    write(entities, name, field, values) {
      for (let i = 0; i < entities.length; i++) set(entities[i], name, field, values[i]);
    },
  };
}

/** Systems for a library that leaves scheduling to its user. */
export function inSequence(makeSystem) {
  const systems = [];
  return {
    addSystem: (pass) => systems.push(makeSystem(pass)),
    step() {
      for (let i = 0; i < systems.length; i++) systems[i]();
    },
  };
}

/** A loop over a live list, which an entity may leave as it is visited. */
export const backwards = (visit) =>
  compile(
    "(list, count = list.length) => { for (let i = count - 1; i >= 0; i--) visit(list[i]); }",
    { visit },
  );

/** Systems and counts, where `matching(names)` gives a function that lists a query's entities. */
export function overEntityLists(matching, makeLoop) {
  return {
    ...inSequence((pass) => {
      const entities = matching(Object.keys(pass.query));
      const loop = makeLoop(pass);
      return () => loop(entities());
    }),
    visitor(names, visit) {
      const [entities, loop] = [matching(names), backwards(visit)];
      return () => loop(entities());
    },
    counter(names) {
      const entities = matching(names);
      return () => entities().length;
    },
  };
}

const ARRAYS = { f32: Float32Array, i32: Int32Array };

/** Columns for a library that leaves storage to its user: `stores[name][field][id]`. */
export const typedStores = (schema, length) =>
  mapValues(schema, (fields) => mapValues(fields, (type) => new ARRAYS[type](length)));

/** A function of an id that stores `values[name][field]`, one plain statement for each. */
export function storeWriter(stores, values) {
  const writes = Object.entries(values).flatMap(([name, fields]) =>
    Object.entries(fields).map(([field, value]) => ({ column: stores[name][field], value })),
  );
  const statements = writes.map(({ value }, i) => `column${i}[id] = ${value};`);
  const scope = Object.fromEntries(writes.map(({ column }, i) => [`column${i}`, column]));
  return compile(`(id) => { ${statements.join(" ")} }`, scope);
}

/** The calls that read and write values, for world-wide columns indexed by an entity's id. */
export function indexedAccess(stores, spawner, idOf = (entity) => entity) {
  return {
    ...oneByOne({
      spawner,
      get: (entity, name, field) => stores[name][field][idOf(entity)],
      set(entity, name, field, value) {
        stores[name][field][idOf(entity)] = value;
      },
    }),
    reader(name, field) {
      const column = stores[name][field];
      return (entity) => column[idOf(entity)];
    },
    writer(name, field) {
      const column = stores[name][field];
      return (entity, value) => {
        column[idOf(entity)] = value;
      };
    },
    incrementer(name, field) {
      const column = stores[name][field];
      return (entity) => {
        column[idOf(entity)] += 1;
      };
    },
  };
}
