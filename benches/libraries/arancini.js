// Entities are plain objects, made by literals so that they share their shapes.
import { World } from "arancini";
import { oneByOne, overEntityLists } from "./shared/adapter.js";
import { compile, objectLoop } from "./shared/loops.js";

const literal = (value) => compile(`() => (${JSON.stringify(value)})`);

export function createWorld(schema) {
  const world = new World();

  function matching(names) {
    const query = world.query((entity) => entity.all(...names));
    return () => query.entities;
  }

  return {
    ...oneByOne({
      spawner(values) {
        const make = literal(values);
        return () => world.create(make());
      },
      get: (entity, name, field) => entity[name][field],
      set(entity, name, field, value) {
        entity[name][field] = value;
      },
    }),
    ...overEntityLists(matching, (pass) => objectLoop(pass, schema)),
    despawn: (entity) => world.destroy(entity),
    adder(name, values) {
      const make = literal(values);
      return (entity) => world.add(entity, name, make());
    },
    remover: (name) => (entity) => world.remove(entity, name),
    reader: (name, field) => compile(`(entity) => entity.${name}.${field}`),
    incrementer: (name, field) => compile(`(entity) => { entity.${name}.${field} += 1; }`),
  };
}
