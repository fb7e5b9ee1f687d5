// Cached queries and direct access to the stores, which skips koota's change events.
// It copies its list of pending removals for each one it applies, so removing many is quadratic.
import { createWorld as createKootaWorld, createQuery, getStore, trait } from "koota";
import { indexedAccess, mapValues, overEntityLists, storeWriter } from "./shared/adapter.js";
import { indexedLoop } from "./shared/loops.js";

export function createWorld(schema) {
  const world = createKootaWorld();
  const traits = mapValues(schema, (fields) => trait(mapValues(fields, () => 0)));
  // A store exists once an entity has had its trait.
  world.spawn(...Object.values(traits)).destroy();
  const stores = mapValues(traits, (definition) => getStore(world, definition));

  function matching(names) {
    const query = createQuery(...names.map((name) => traits[name]));
    return () => world.query(query);
  }

  function spawner(values) {
    const definitions = Object.keys(values).map((name) => traits[name]);
    const write = storeWriter(stores, values);
    return () => {
      const entity = world.spawn(...definitions);
      write(entity.id());
      return entity;
    };
  }

  return {
    ...indexedAccess(stores, spawner, (entity) => entity.id()),
    ...overEntityLists(matching, (pass) =>
      indexedLoop(pass, stores, { id: "entities[i].id()", narrowTo: schema }),
    ),
    despawn: (entity) => entity.destroy(),
    adder(name, values) {
      const configured = traits[name](values);
      return (entity) => entity.add(configured);
    },
    remover(name) {
      const definition = traits[name];
      return (entity) => entity.remove(definition);
    },
  };
}
