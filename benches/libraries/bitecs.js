// Typed arrays indexed by entity id. A query's list is live, so it is looked up only once.
import * as bit from "bitecs";
import { indexedAccess, overEntityLists, storeWriter, typedStores } from "./shared/adapter.js";
import { indexedLoop } from "./shared/loops.js";

export function createWorld(schema, { capacity }) {
  const world = bit.createWorld();
  const stores = typedStores(schema, capacity + 1);

  function matching(names) {
    const terms = names.map((name) => stores[name]);
    const entities = bit.query(world, terms);
    return () => {
      bit.commitRemovals(world);
      return entities;
    };
  }

  function spawner(values) {
    const components = Object.keys(values).map((name) => stores[name]);
    const write = storeWriter(stores, values);
    return () => {
      const entity = bit.addEntity(world);
      for (let i = 0; i < components.length; i++) bit.addComponent(world, entity, components[i]);
      write(entity);
      return entity;
    };
  }

  return {
    ...indexedAccess(stores, spawner),
    ...overEntityLists(matching, (pass) => indexedLoop(pass, stores)),
    despawn: (entity) => bit.removeEntity(world, entity),
    adder(name, values) {
      const component = stores[name];
      const write = storeWriter(stores, { [name]: values });
      return (entity) => {
        bit.addComponent(world, entity, component);
        write(entity);
      };
    },
    remover(name) {
      const component = stores[name];
      return (entity) => bit.removeComponent(world, entity, component);
    },
  };
}
