// Colonnade through its public entry, with `checks` off.
import {
  component,
  Executor,
  generationOf,
  has,
  history,
  system,
  t,
  template,
  World,
  write,
} from "../../index.js";
import { flocking } from "./colonnade/flocking.js";
import { horde } from "./colonnade/horde.js";
import { predict } from "./colonnade/prediction.js";
import { serve } from "./colonnade/replication.js";
import { viewCalls } from "./colonnade/views.js";
import { mapValues } from "./shared/adapter.js";
import { compile, rowFunction, TICK_RATE, tableLoop } from "./shared/loops.js";

const BODIES = {
  kernel: rowFunction,
  each: rowFunction,
  chunks: (pass) =>
    tableLoop(pass, {
      signature: (aliases) => [...aliases, "count"].join(", "),
      column: ({ alias, field }) => `${alias}.${field}`,
      count: "count",
    }),
  parallel: ({ name }) => ({
    module: new URL("./colonnade/ranges.js", import.meta.url),
    export: name,
    minRows: 0,
  }),
};

/** Worlds share definitions, as they do when a program makes them at module scope. */
const definitions = new Map();
function defineOnce(key, define) {
  if (!definitions.has(key)) definitions.set(key, define());
  return definitions.get(key);
}

/** Reuses the first `count` indexes until their handles have reached a generation. */
function age(world, count, generation) {
  for (let reached = 0; reached < generation; ) {
    const entities = world.spawnMany(count);
    reached = generationOf(entities[0]);
    world.despawnMany(entities);
  }
}

/**
 * Options, beside the workload's `capacity`:
 * - `body`, `precision`: those of every system
 * - `threads`: the size of its executor, 1 by default
 * - `generation`: what the handles start from
 * - `newBundles`: makes the bundles for each call, in place of a template
 * - `bulk`: "query" gives `addMany` and `removeMany` a query, in place of a list of entities
 */
export function createWorld(schema, options) {
  const { capacity, body = "kernel", precision, threads = 1, generation = 0, newBundles } = options;
  const executor = defineOnce(threads, () => new Executor({ threads }));
  const world = new World({ tickRate: TICK_RATE, checks: false, capacity, executor });
  age(world, capacity, generation);

  const components = defineOnce(schema, () =>
    mapValues(schema, (fields, name) =>
      component(
        name,
        mapValues(fields, (type) => t[type]()),
      ),
    ),
  );
  const matching = (names) => world.query(...names.map((name) => components[name]));
  const templateOf = (values) =>
    template(...Object.keys(values).map((name) => components[name](values[name])));
  const bundlesSource = (values) =>
    Object.keys(values).map((name) => `${name}(${JSON.stringify(values[name])})`);
  const scope = { world, ...components };
  const selection = (names) => (options.bulk === "query" ? matching(names) : undefined);

  function defineSystem(pass) {
    const query = Object.entries(pass.query).map(([name, access]) =>
      access === "write" ? write(components[name]) : components[name],
    );
    const { name, uses } = pass;
    return system({ name, query, uses, precision, [body]: BODIES[body](pass) });
  }

  const calls = {
    populate: (count, values) => world.spawnMany(count, templateOf(values)),
    read: (entities, name, field) => world.gather(entities, components[name][field]),
    write: (entities, name, field, values) =>
      world.scatter(entities, components[name][field], values),
    addSystem: (pass) => world.addSystems(defineOnce(pass, () => defineSystem(pass))),
    addFlocking: (rules) => world.addSystems(...flocking(components, rules)),
    horde: (size) => horde(world, size),
    changer({ query, spawn, add, remove }) {
      const uses = {
        ...components,
        ...(spawn && { New: template(...Object.keys(spawn).map((it) => components[it])) }),
      };
      let [key, call] = ["despawn", "despawn(entity)"];
      if (spawn) [key, call] = ["New", `New.spawn(${JSON.stringify(spawn)})`];
      if (add) [key, call] = [add[0], `${add[0]}.add(entity, ${JSON.stringify(add[1])})`];
      if (remove) [key, call] = [remove, `${remove}.remove(entity)`];
      const terms = [has(...query.map((name) => components[name]))];
      const changing = system({
        name: call,
        query: terms,
        uses,
        [body]: compile(`({ ${key}, entity }) => { ${call}; }`),
      });
      return () => world.runSystem(changing);
    },
    async attachWorkers(count) {
      const { attachWorkers } = await import("../../dist/tools/workers/index.js");
      await attachWorkers(world, { count });
    },
    serve: (...given) => serve(world, components, ...given),
    predict: (sizes) => predict(world, components, sizes),
    step: () => world.step(),
    saver: () => ({
      take: () => world.snapshot(),
      restore: (bytes) => world.restore(bytes),
      hash: () => world.hash(),
    }),
    rewinder(ticks) {
      const past = history(world, { ticks });
      return () => past.rollback(world.tick - ticks);
    },
    spawner(values) {
      if (newBundles) return compile(`() => world.spawn(${bundlesSource(values)})`, scope);
      const blueprint = templateOf(values);
      return () => world.spawn(blueprint);
    },
    despawn: (entity) => world.despawn(entity),
    adder(name, values) {
      if (newBundles)
        return compile(`(e) => world.add(e, ${bundlesSource({ [name]: values })})`, scope);
      const bundle = components[name](values);
      return (entity) => world.add(entity, bundle);
    },
    remover(name) {
      const definition = components[name];
      return (entity) => world.remove(entity, definition);
    },
    counter(names) {
      const query = matching(names);
      return () => query.count;
    },
    reader(name, field) {
      const cursor = world.cursor(components[name]);
      return compile(`(entity) => cursor.at(entity).${field}`, { cursor });
    },
    writer(name, field) {
      const cursor = world.cursor(write(components[name]));
      return compile(`(entity, value) => { cursor.at(entity).${field} = value; }`, { cursor });
    },
    incrementer(name, field) {
      const cursor = world.cursor(write(components[name]));
      return compile(`(entity) => { cursor.at(entity).${field} += 1; }`, { cursor });
    },
    bulk: {
      spawner(values) {
        const blueprint = templateOf(values);
        return (count) => world.spawnMany(count, blueprint);
      },
      despawnMany: (entities) => world.despawnMany(entities),
      adder(name, values, holders) {
        const query = selection(holders);
        const bundle = components[name](values);
        return (entities) => world.addMany(query ?? entities, bundle);
      },
      remover(name) {
        const query = selection([name]);
        return (entities) => world.removeMany(query ?? entities, components[name]);
      },
      incrementer(name, field) {
        const place = components[name][field];
        let values;
        return (entities) => {
          values = world.gather(entities, place, values);
          increment(values);
          world.scatter(entities, place, values);
        };
      },
    },
  };
  return { ...calls, ...viewCalls(world, components, calls, body) };
}

function increment(values) {
  for (let i = 0; i < values.length; i++) values[i] += 1;
}
