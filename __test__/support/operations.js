// Random calls, and how to make each on a world and on the model.
import { and, component, describe, not, or, t, tag, template, write } from "colonnade";
import fc from "fast-check";
import { Refused, STORED } from "./model.js";

export const COMPONENTS = [
  component("Point", { x: t.f32().default(0.1), y: t.f64() }),
  component("Small", { a: t.u8().default(7), b: t.i16(), on: t.bool().default(true) }),
  component("Count", { n: t.i32().default(-1) }),
  component("Mixed", { u: t.u32(), v: t.i8(), w: t.u16().default(9) }),
];
export const DEFINITIONS = [...COMPONENTS, tag("Alpha"), tag("Zeta")];

const number = fc.oneof(
  fc.integer({ min: -300, max: 300 }),
  fc.constantFrom(0.1, -0, Number.NaN, Number.POSITIVE_INFINITY, 2 ** 31, -(2 ** 32) - 5, 1e-42),
);
/** Calls refuse what an integer field would wrap. */
const fitted = (value, stored) => (Math.abs(stored - value) < 1 ? value : stored);
const valueFor = ({ type }) =>
  type === "bool" ? fc.boolean() : number.map((value) => fitted(value, STORED[type](value)));
const valuesFor = (definition) =>
  fc.record(Object.fromEntries(describe(definition).fields.map((it) => [it.name, valueFor(it)])), {
    requiredKeys: [],
  });
const bundleOf = (definitions) =>
  fc.oneof(...definitions.map((it) => fc.tuple(fc.constant(it), valuesFor(it))));
const bundles = fc.array(bundleOf(DEFINITIONS), { maxLength: 3 });
const definition = fc.constantFrom(...DEFINITIONS);
const definitions = fc.array(definition, { maxLength: 2 });
const fieldValue = fc.oneof(
  ...COMPONENTS.flatMap((it) =>
    describe(it).fields.map((field) =>
      fc.tuple(fc.constant(it), fc.constant(field.name), valueFor(field)),
    ),
  ),
);
/** Counts back from the newest handle, dead or alive. */
const pick = fc.oneof(fc.nat(3), fc.nat(60));
export const filter = fc.letrec((tie) => ({
  filter: fc.oneof(
    { maxDepth: 2 },
    definition,
    fc
      .tuple(
        fc.constantFrom("and", "or", "not"),
        fc.array(tie("filter"), { minLength: 1, maxLength: 3 }),
      )
      .map(([operator, parts]) => [operator, ...parts]),
  ),
})).filter;
const list = fc.oneof(
  fc.record({ picks: fc.array(pick, { maxLength: 8 }) }),
  fc.record({ filter, asQuery: fc.boolean() }),
);

const call = (name, ...parts) => fc.tuple(fc.constant(name), ...parts);
const often = (weight, arbitrary) => ({ weight, arbitrary });
const plain = fc.oneof(
  often(6, call("spawn", bundles, fc.boolean())),
  often(2, call("spawnMany", fc.nat(12), bundles)),
  often(3, call("despawn", pick)),
  often(5, call("add", pick, bundles)),
  often(2, call("insert", pick, bundles)),
  often(4, call("remove", pick, definitions)),
  often(2, call("oneByOne", fc.constantFrom("add", "remove", "despawn"), list, bundles)),
  call("addMany", list, bundles),
  call("removeMany", list, definitions),
  call("despawnMany", list),
  call("set", pick, bundleOf(COMPONENTS)),
  call("replace", pick, bundleOf(COMPONENTS)),
  call("setField", pick, fieldValue),
  call("cursor", pick, fieldValue),
  call("scatter", list, fieldValue),
  call("gather", list, fieldValue),
  call("get", pick, fc.constantFrom(...COMPONENTS)),
  call("has", pick, definition),
  call("select", filter),
);
const walkOf = (inner) => call("walk", filter, fc.array(inner, { maxLength: 4 }), fc.boolean());
export const operation = fc.oneof(
  often(40, plain),
  often(4, walkOf(fc.oneof(often(12, plain), walkOf(plain), call("clear")))),
  call("clear"),
  call("compact"),
);

const toTerm = (part) =>
  Array.isArray(part) ? { and, or, not }[part[0]](...part.slice(1).map(toTerm)) : part;
export const queryOf = (world, part) => world.query(and(toTerm(part)));
const toBundle = ([it, values]) => (Object.keys(values).length > 0 ? it(values) : it);

/** The model's calls, made on a real world. */
export function adapt(world) {
  const listed = ({ entities, filter, asQuery }) => (asQuery ? queryOf(world, filter) : entities);
  return {
    spawn: (given, asTemplate) =>
      world.spawn(...(asTemplate ? [template(...given.map(toBundle))] : given.map(toBundle))),
    spawnMany: (count, given) => [...world.spawnMany(count, ...given.map(toBundle))],
    despawn: (entity) => world.despawn(entity),
    add: (entity, given) => world.add(entity, ...given.map(toBundle)),
    insert: (entity, given) => world.insert(entity, ...given.map(toBundle)),
    remove: (entity, given) => world.remove(entity, ...given),
    addMany: (many, given) => world.addMany(listed(many), ...given.map(toBundle)),
    removeMany: (many, given) => world.removeMany(listed(many), ...given),
    despawnMany: (many) => world.despawnMany(listed(many)),
    set: (entity, [it, values]) => world.set(entity, it, values),
    replace: (entity, [it, values]) => world.replace(entity, it, values),
    setField: (entity, [it, field, value]) => world.set(entity, it[field], value),
    cursor(entity, [it, field, value]) {
      world.cursor(write(it)).at(entity)[field] = value;
    },
    scatter: (many, [it, field], values) => world.scatter(listed(many), it[field], values),
    gather: (many, [it, field]) => [...world.gather(listed(many), it[field])],
    get: (entity, it) => world.get(entity, it),
    has: (entity, it) => world.has(entity, it),
    select: (part) => [...queryOf(world, part).entities()],
    walk: (part, visit) => queryOf(world, part).each(visit),
    clear: () => world.clear(),
    compact: () => world.compact(),
  };
}

export function adaptModel(model) {
  const defaultsOf = (it) =>
    Object.fromEntries(describe(it).fields.map((f) => [f.name, f.default]));
  const each = (many, action) => void many.entities.forEach(action);
  return {
    spawn: (given) => model.spawn(given),
    spawnMany: (count, given) => model.spawnMany(count, given),
    despawn: (entity) => model.despawn(entity),
    add: (entity, given) => model.addMany([entity], given),
    insert: (entity, given) => model.insert(entity, given),
    remove: (entity, given) => model.remove(entity, given),
    addMany: (many, given) => model.addMany(many.entities, given),
    removeMany: (many, given) => each(many, (entity) => model.remove(entity, given)),
    despawnMany: (many) => each(many, (entity) => model.despawn(entity)),
    set: (entity, [it, values]) => model.set(entity, it, values),
    replace: (entity, [it, values]) => model.set(entity, it, { ...defaultsOf(it), ...values }),
    setField: (entity, [it, field, value]) => model.set(entity, it, { [field]: value }),
    cursor: (entity, [it, field, value]) => model.write(entity, it, { [field]: value }),
    scatter: (many, [it, field], values) => model.scatter(many.entities, it, field, values),
    gather: (many, [it, field]) => many.entities.map((e) => Number(model.get(e, it)[field])),
    get: (entity, it) => model.get(entity, it),
    has: (entity, it) => model.has(entity, it),
    select: (part) => model.select(part),
    walk: (part, visit) => model.walk(part, visit),
    clear: () => model.clear(),
    compact() {},
  };
}

/** Makes calls on a world or the model, and logs what each returned or why it was refused. */
export class Player {
  handles = [];
  log = [];

  constructor(target, afterEachCall = () => {}) {
    this.target = target;
    this.afterEachCall = afterEachCall;
  }

  play([name, ...parts]) {
    try {
      this.log.push([name, this.#call(name, parts)]);
    } catch (error) {
      if (!(error instanceof Refused || error.name === "EcsError")) throw error;
      this.log.push([name, error.code]);
    }
    this.afterEachCall();
  }

  #entity = (back) => this.handles.at(-1 - (back % this.handles.length)) ?? 2 ** 24;

  #list(many) {
    return { ...many, entities: many.picks?.map(this.#entity) ?? this.target.select(many.filter) };
  }

  #call(name, [first, ...rest]) {
    const { target } = this;
    if (name.startsWith("spawn")) {
      const spawned = target[name](first, ...rest);
      this.handles.push(...[spawned].flat());
      return spawned;
    }
    if (name === "walk") return this.#walk(first, ...rest);
    if (name === "oneByOne") {
      const [many, given] = rest;
      for (const entity of this.#list(many).entities) {
        target[first](entity, first === "remove" ? given.map(([it]) => it) : given);
        this.afterEachCall();
      }
      return undefined;
    }
    if (name === "scatter") {
      const [many, value] = [this.#list(first), rest[0][2]];
      const values = many.entities.map((_, at) => (typeof value === "number" ? value + at : value));
      return target.scatter(many, rest[0], values);
    }
    if (name.endsWith("Many") || name === "gather") return target[name](this.#list(first), ...rest);
    return target[name](typeof first === "number" ? this.#entity(first) : first, ...rest);
  }

  #walk(part, inner, throws) {
    const visited = [];
    this.target.walk(part, (entity) => {
      if (visited.push(entity) > 3) return;
      this.handles.push(entity);
      for (const each of inner) this.play(each);
      if (throws && visited.length === 2) throw new Refused("THROWN");
    });
    return visited;
  }
}
