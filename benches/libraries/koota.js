// Cached queries and direct access to the stores, which skips koota's change events.
// It copies its list of pending removals for each one it applies, so removing many is quadratic.
import {
  createChanged,
  createWorld as createKootaWorld,
  createQuery,
  getStore,
  relation,
  trait,
} from "koota";
import { indexedAccess, mapValues, overEntityLists, storeWriter } from "./shared/adapter.js";
import { indexedLoop } from "./shared/loops.js";
import { announcing, columnSum, parentArray, sortedDigest } from "./shared/views.js";

const id = (entity) => `${entity}.id()`;

export function createWorld(schema, { capacity, onlyWalks }) {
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

  const systems = overEntityLists(matching, (pass) =>
    indexedLoop(pass, stores, { id: id("entities[i]"), narrowTo: schema, scope: pass.scope }),
  );
  const ChildOf = relation({ exclusive: true, autoDestroy: "orphan" });

  function watch(name, field) {
    const watched = traits[name];
    const column = stores[name][field];
    const sum = columnSum(column, id);
    const query = createQuery(createChanged()(watched));
    return {
      increment(entity) {
        column[entity.id()] += 1;
        entity.changed(watched);
      },
      addSystem: (pass) =>
        systems.addSystem({
          ...announcing(pass, "entities[i].changed(watched)"),
          scope: { watched },
        }),
      sumChanged: () => sum(world.query(query)),
    };
  }

  return {
    ...indexedAccess(stores, spawner, (entity) => entity.id()),
    ...systems,
    watch,
    sortedDigest([keyName, key], [name, field]) {
      const ids = Array.from(matching([keyName, name])(), (entity) => entity.id());
      return sortedDigest(ids, stores[keyName][key], stores[name][field]);
    },
    setParent: (child, parent) => child.add(ChildOf(parent)),
    ...(onlyWalks && parentArray(stores, capacity, (it) => it.id(), matching(["Local", "Global"]))),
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
