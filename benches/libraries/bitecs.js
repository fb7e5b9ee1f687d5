// Typed arrays indexed by entity id. A query's list is live, so it is looked up only once.
// Changes are gathered by an `onSet` observer, which each write has to set off.
// A snapshot is restored onto the entities that it was taken of, which spares making them.
import * as bit from "bitecs";
import { createSnapshotDeserializer, createSnapshotSerializer } from "bitecs/serialization";
import { horde } from "./bitecs/horde.js";
import { indexedAccess, overEntityLists, storeWriter, typedStores } from "./shared/adapter.js";
import { indexedLoop } from "./shared/loops.js";
import { announcing, columnSum, parentArray, sortedDigest } from "./shared/views.js";

const id = (entity) => entity;

export function createWorld(schema, { capacity, onlyWalks }) {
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

  const systems = overEntityLists(matching, (pass) =>
    indexedLoop(pass, stores, { scope: pass.scope }),
  );
  const ChildOf = bit.createRelation({ exclusive: true, autoRemoveSubject: true });

  function watch(name, field) {
    const component = stores[name];
    const column = component[field];
    const sum = columnSum(column, id);
    const listed = new Uint8Array(capacity + 1);
    const changed = [];
    bit.observe(world, bit.onSet(component), (entity) => {
      if (!listed[entity]) changed.push(entity);
      listed[entity] = 1;
    });
    const announce = (entity) => bit.setComponent(world, entity, component, true);
    return {
      increment(entity) {
        column[entity] += 1;
        announce(entity);
      },
      addSystem: (pass) =>
        systems.addSystem({ ...announcing(pass, "announce(id)"), scope: { announce } }),
      sumChanged() {
        const total = sum(changed);
        while (changed.length > 0) listed[changed.pop()] = 0;
        return total;
      },
    };
  }

  return {
    ...indexedAccess(stores, spawner),
    ...systems,
    watch,
    saver() {
      const components = Object.values(stores);
      const deserialize = createSnapshotDeserializer(world, components);
      const ids = new Map(Array.from(bit.getAllEntities(world), (entity) => [entity, entity]));
      return {
        take: createSnapshotSerializer(world, components),
        restore: (packet) => deserialize(packet, ids),
      };
    },
    sortedDigest: ([keyName, key], [name, field]) =>
      sortedDigest([...matching([keyName, name])()], stores[keyName][key], stores[name][field]),
    setParent: (child, parent) => bit.addComponent(world, child, ChildOf(parent)),
    ...(onlyWalks && parentArray(stores, capacity, id, matching(["Local", "Global"]))),
    horde: (size) => horde(world, size, capacity + 1),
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
