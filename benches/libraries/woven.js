// Its raw buffers and a context that outlives a frame: both are underscored in its declarations,
// and both are faster than its accessors and its asynchronous `execute`.
import * as woven from "@woven-ecs/core";
import { indexedAccess, mapValues, overEntityLists } from "./shared/adapter.js";
import { indexedLoop } from "./shared/loops.js";

const FIELDS = { f32: woven.field.float32, i32: woven.field.int32 };
/** It frees a removed entity's id this many frames later, by reading its ring of events. */
const FRAMES_TO_RECLAIM = 3;
const EVENTS_TO_RECLAIM_ONE = 16;

export function createWorld(schema, { capacity, despawns }) {
  const components = mapValues(schema, (fields) =>
    woven.defineComponent(mapValues(fields, (type) => FIELDS[type]())),
  );
  const world = new woven.World(Object.values(components), {
    maxEntities: capacity + 1,
    maxEvents: despawns ? capacity * EVENTS_TO_RECLAIM_ONE : undefined,
  });
  const ctx = { ...world._getContext() };
  const stores = mapValues(components, (component) => component._getInstance(ctx).buffer);
  const idle = woven.defineSystem(() => {});

  function matching(names) {
    const terms = names.map((name) => components[name]);
    const query = woven.defineQuery((builder) => builder.with(...terms))._getInstance(ctx);
    return () => {
      // Spares it the lists of added and removed entities, which no workload reads.
      ctx.prevEventIndex = ctx.eventBuffer.getWriteIndex();
      return query.current(ctx);
    };
  }

  function adder(name, values) {
    const component = components[name];
    return (entity) => woven.addComponent(ctx, entity, component, values, false);
  }

  function spawner(values) {
    const adders = Object.keys(values).map((name) => adder(name, values[name]));
    return () => {
      const entity = woven.createEntity(ctx);
      for (let i = 0; i < adders.length; i++) adders[i](entity);
      return entity;
    };
  }

  return {
    ...indexedAccess(stores, spawner),
    ...overEntityLists(matching, (pass) => indexedLoop(pass, stores)),
    despawn: (entity) => woven.removeEntity(ctx, entity),
    async reclaim() {
      for (let frame = 0; frame < FRAMES_TO_RECLAIM; frame++) await world.execute(idle);
    },
    adder,
    remover(name) {
      const component = components[name];
      return (entity) => woven.removeComponent(ctx, entity, component, false);
    },
  };
}
