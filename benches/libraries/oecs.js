// Archetype tables of typed arrays. `get_field` and `set_field` beat its refs, which allocate.
import { ECS } from "@oasys/oecs";
import { backwards, inSequence, mapValues, oneByOne } from "./shared/adapter.js";
import { tableLoop } from "./shared/loops.js";

export function createWorld(schema, { capacity }) {
  const world = new ECS({ initial_capacity: capacity });
  const components = mapValues(schema, (fields) => world.register_component(fields));
  const matching = (names) => world.query(...names.map((name) => components[name]));

  function spawner(values) {
    const entries = Object.keys(values).map((name) => ({
      def: components[name],
      values: values[name],
    }));
    return () => {
      const entity = world.create_entity();
      world.add_components(entity, entries);
      return entity;
    };
  }

  return {
    ...oneByOne({
      spawner,
      get: (entity, name, field) => world.get_field(entity, components[name], field),
      set: (entity, name, field, value) => world.set_field(entity, components[name], field, value),
    }),
    ...inSequence((pass) => {
      const query = matching(Object.keys(pass.query));
      const loop = tableLoop(pass, {
        signature: () => "table",
        column: ({ name, field }) =>
          pass.query[name] === "write"
            ? `table.get_column_mut(${name}, "${field}", 0)`
            : `table.get_column(${name}, "${field}")`,
        count: "table.entity_count",
        scope: components,
      });
      return () => query.for_each(loop);
    }),
    despawn: (entity) => world.destroy_entity_deferred(entity),
    adder(name, values) {
      const component = components[name];
      return (entity) => world.add_component(entity, component, values);
    },
    remover(name) {
      const component = components[name];
      return (entity) => world.remove_component(entity, component);
    },
    visitor(names, visit) {
      const [query, loop] = [matching(names), backwards(visit)];
      return () => {
        const tables = [];
        query.for_each((table) => tables.push([table, table.entity_count]));
        for (const [table, count] of tables) loop(table.entity_ids, count);
      };
    },
    counter(names) {
      const query = matching(names);
      return () => {
        world.flush();
        return query.count();
      };
    },
    reader(name, field) {
      const component = components[name];
      return (entity) => world.get_field(entity, component, field);
    },
    incrementer(name, field) {
      const component = components[name];
      return (entity) => {
        world.set_field(entity, component, field, world.get_field(entity, component, field) + 1);
      };
    },
    bulk: {
      adder(name, values, holders) {
        const component = components[name];
        const query = matching(holders).not(component);
        return () => query.for_each((table) => world.batch_add_component(table, component, values));
      },
      remover(name) {
        const component = components[name];
        const query = matching([name]);
        return () => query.for_each((table) => world.batch_remove_component(table, component));
      },
    },
  };
}
