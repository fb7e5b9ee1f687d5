// piecs tracks membership only; values are in typed arrays indexed by entity id.
import { buildQuery, createArchetypeSystem, createEntitySystem, World } from "piecs/dist/index.mjs";
import { backwards, indexedAccess, mapValues, storeWriter, typedStores } from "./shared/adapter.js";
import { indexedLoop } from "./shared/loops.js";

export function createWorld(schema, { capacity }) {
  const world = new World();
  const ids = mapValues(schema, () => world.createComponentId());
  const stores = typedStores(schema, capacity);
  const matching = (names) => buildQuery((query) => query.every(...names.map((name) => ids[name])));
  world.initialize();

  /** Only a system's query is kept current. */
  function current(names) {
    const query = matching(names);
    world.registerSystem(createArchetypeSystem(() => {}, query));
    return query;
  }

  function spawner(values) {
    const archetype = world.prefabricate(Object.keys(values).map((name) => ids[name]));
    const write = storeWriter(stores, values);
    return () => {
      const entity = world.createEntity(archetype);
      write(entity);
      return entity;
    };
  }

  return {
    ...indexedAccess(stores, spawner),
    addSystem(pass) {
      const query = matching(Object.keys(pass.query));
      world.registerSystem(createEntitySystem(indexedLoop(pass, stores), query));
    },
    step: () => world.update(),
    despawn: (entity) => world.deleteEntity(entity),
    adder(name, values) {
      const id = ids[name];
      const write = storeWriter(stores, { [name]: values });
      return (entity) => {
        world.addComponent(entity, id);
        write(entity);
      };
    },
    remover(name) {
      const id = ids[name];
      return (entity) => world.removeComponent(entity, id);
    },
    visitor(names, visit) {
      const [query, loop] = [current(names), backwards(visit)];
      return () => {
        for (const { entities } of query.archetypes.slice()) loop(entities);
      };
    },
    counter(names) {
      const query = current(names);
      return () => query.archetypes.reduce((sum, { entities }) => sum + entities.length, 0);
    },
  };
}
