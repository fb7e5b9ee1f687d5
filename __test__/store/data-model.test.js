import {
  added,
  and,
  ChildOf,
  changed,
  component,
  describe,
  indexOf,
  not,
  or,
  related,
  relation,
  removed,
  system,
  t,
  tag,
  World,
  withTarget,
  write,
} from "colonnade";
import fc from "fast-check";
import { expect, test } from "vitest";
import { sorted } from "../support/fixtures.js";
import { checkInvariants } from "../support/invariants.js";
import { DISABLED, keyOf, LinkedModel } from "../support/linked-model.js";
import { Refused } from "../support/model.js";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 300);
const n = t.i32();
const Wide = component("Wide", {
  n,
  text: t.string(6),
  list: t.array(t.u8(), 3),
  mood: t.enum(["a", "b"]),
});
const Loose = component("Loose", { n, pair: t.tuple(t.f64(), 2) }, { storage: "sparse" });
const [Mark, Flag] = [tag("Mark"), tag("Flag", { storage: "sparse" })];
const Likes = relation("Likes", { fields: { n } });
const Aims = relation("Aims", { fields: { n }, exclusive: true, onTargetDespawn: "orphan" });
const Needs = relation("Needs", { acyclic: true, onTargetDespawn: "despawn" });
const RELATIONS = [Aims, ChildOf, Likes, Needs];
const DEFINITIONS = [Wide, Loose, Mark, Flag, ...RELATIONS];
const WITH_DATA = [Wide, Loose, Likes, Aims];

const small = fc.nat(2);
const VALUES = {
  n: small,
  text: fc.constantFrom("", "é", "日本"),
  list: fc.array(small, { maxLength: 3 }),
  mood: fc.constantFrom("a", "b"),
  pair: fc.tuple(small, small),
};
/** Counts back from the newest handle. */
const pick = fc.oneof(fc.nat(2), fc.nat(9));
const picks = fc.oneof(fc.tuple(pick), fc.tuple(pick), fc.array(pick, { maxLength: 4 }));
const definition = fc.constantFrom(...DEFINITIONS);
function bundleOf(it) {
  const fields = Object.fromEntries(describe(it).fields.map(({ name }) => [name, VALUES[name]]));
  const target = RELATIONS.includes(it) ? pick : fc.constant(undefined);
  return fc.record({
    definition: fc.constant(it),
    target,
    values: fc.record(fields, { requiredKeys: [] }),
  });
}
const bundles = fc.uniqueArray(fc.oneof(...DEFINITIONS.map(bundleOf)), {
  maxLength: 3,
  selector: (it) => it.definition,
});
const removal = fc.oneof(...DEFINITIONS.map(bundleOf), fc.record({ definition }));
const pairFilter = fc.record({ relation: fc.constantFrom(...RELATIONS), target: pick });
const leaf = fc.oneof(definition, definition, pairFilter, fc.record({ related: pick }));
const filter = fc.oneof(
  leaf,
  fc.tuple(
    fc.constantFrom("and", "or", "not"),
    leaf,
    fc.oneof(leaf, fc.tuple(fc.constant("not"), leaf)),
  ),
);

const via = (terms) => fc.record({ via: fc.constantFrom(...RELATIONS), terms });
const ofTargets = via(fc.oneof(filter, filter, via(filter)));
const anyFilter = fc.oneof(filter, filter, ofTargets, fc.tuple(fc.constant("not"), ofTargets));

const call = (name, ...parts) => fc.tuple(fc.constant(name), ...parts);
const structural = fc.oneof(
  { weight: 4, arbitrary: call("spawn", bundles) },
  { weight: 5, arbitrary: call("add", picks, bundles) },
  { weight: 2, arbitrary: call("remove", picks, fc.array(removal, { maxLength: 2 })) },
  call("despawn", picks),
  call("disable", pick, fc.boolean()),
);
const reaction = fc.constantFrom("nothing", "despawn", "mark", "unflag");
const watcher = fc.oneof(
  call("watch", definition, fc.option(anyFilter, { nil: undefined, freq: 2 })),
  call("observe", fc.constantFrom("add", "remove", "change"), definition, reaction),
  call("observeQuery", fc.constantFrom("enter", "exit"), filter, reaction),
  call("watch", fc.constantFrom(...WITH_DATA), fc.constant(undefined)),
  call("observe", fc.constant("change"), fc.constantFrom(...WITH_DATA), reaction),
  call("observeQuery", fc.constantFrom("enter", "exit"), pairFilter, reaction),
  // The order in which a target's sources are told is left open, so these change nothing.
  call("observeQuery", fc.constantFrom("enter", "exit"), ofTargets, fc.constant("nothing")),
);
const operation = fc.oneof(
  { weight: 14, arbitrary: structural },
  { weight: 4, arbitrary: call("write", pick, fc.oneof(...WITH_DATA.map(bundleOf)), fc.boolean()) },
  {
    weight: 2,
    arbitrary: call("fill", fc.constantFrom(Wide, Loose, Aims), anyFilter, small, fc.boolean()),
  },
  { weight: 2, arbitrary: call("walk", fc.array(structural, { maxLength: 5 })) },
  { weight: 3, arbitrary: call("read", fc.nat(3)) },
  { weight: 2, arbitrary: watcher },
  { weight: 2, arbitrary: call("select", anyFilter) },
  call("compact"),
);

/** Starts from linked entities with data and from some watchers, or most calls would meet nothing. */
const LINKED = [Wide, Loose, Likes, Aims].map((it) => ({
  definition: it,
  target: RELATIONS.includes(it) ? 0 : undefined,
}));
const game = fc
  .tuple(fc.array(watcher, { maxLength: 6 }), fc.array(operation, { maxLength: 60, size: "max" }))
  .map(([watchers, rest]) => {
    const reads = [0, 1, 2, 3].map((at) => ["read", at]);
    return [
      ["spawn", []],
      ...Array(4).fill(["spawn", LINKED]),
      ...watchers,
      ...reads,
      ...rest,
      ...reads,
    ];
  });

const toBundle = ({ definition, target, values = {} }) => {
  if (target !== undefined) return definition(target, values);
  return Object.keys(values).length > 0 ? definition(values) : definition;
};
function toTerm(part) {
  if (Array.isArray(part)) return { and, or, not }[part[0]](...part.slice(1).map(toTerm));
  if (Object.hasOwn(part, "via")) return withTarget(part.via, toTerm(part.terms));
  if (Object.hasOwn(part, "related")) return related(part.related);
  return Object.hasOwn(part, "relation") ? part.relation(part.target) : part;
}

function kernel(it, { value }) {
  it.n = value;
}

/** Each call as it is made on the world, and on the model. */
function callsOn(world, model) {
  const one =
    (single, many) =>
    (entities, ...rest) =>
      entities.length === 1 ? world[single](entities[0], ...rest) : world[many](entities, ...rest);
  const readers = [];
  const real = {
    spawn: (given) => world.spawn(...given.map(toBundle)),
    add: (entities, given) => one("add", "addMany")(entities, ...given.map(toBundle)),
    remove: (entities, given) =>
      one("remove", "removeMany")(entities, ...given.map((it) => toBundle({ ...it, values: {} }))),
    despawn: one("despawn", "despawnMany"),
    disable: (entity, off) => (off ? world.disable(entity) : world.enable(entity)),
    write(entity, { definition, target, values }, byAccessor) {
      const what = toBundle({ definition, target });
      if (byAccessor) Object.assign(world.accessor(entity, write(what)), values);
      else world.set(entity, what, values);
    },
    fill(it, part, value, byKernel) {
      const query = [write(it), and(toTerm(part))];
      if (byKernel) world.runSystem(system({ name: "fill", query, uses: { value }, kernel }));
      else world.query(...query).each((row) => kernel(row, { value }));
    },
    hold: (action) => world.query(Host).each(action),
    watch(it, part) {
      const rest = part === undefined ? [] : [and(toTerm(part))];
      readers.push([added, changed, removed].map((term) => world.reader(term(it), ...rest)));
    },
    read(at) {
      return readers[at]?.map((reader, kind) => {
        const [count, seen] = [reader.count, []];
        reader.each((...given) =>
          seen.push([given.at(-1), kind === 2 && given.length > 1 && given[0].n]),
        );
        expect(seen).toHaveLength(count);
        return seen.sort(([a], [b]) => a - b);
      });
    },
    observe: (event, it, callback) => void world.on(event, it, callback),
    observeQuery: (event, part, callback) =>
      void world.on(event, world.query(and(toTerm(part))), callback),
    select(part) {
      const query = world.query(and(toTerm(part)));
      const layers = query.hierarchy(ChildOf, 1).sortBy(Wide.n, "desc");
      return [
        sorted(query),
        [...query.sortBy(Loose.n)],
        [...layers],
        [...query].every((it) => query.has(it)),
      ];
    },
    compact: () => world.compact(),
  };
  const nOf = (entity, it) => model.data.get(entity).get(it).values.n;
  const naive = {
    spawn: (given) => model.spawn(given),
    add: (entities, given) => model.add(entities, given),
    remove: (entities, given) => model.remove(entities, given),
    despawn: (entities) => model.despawn(entities),
    disable(entity, off) {
      if (!model.isAlive(entity)) throw new Refused("DEAD_ENTITY");
      model[off ? "add" : "remove"]([entity], [{ definition: DISABLED }]);
    },
    write: (entity, bundle) => model.write(entity, bundle),
    fill(it, part, value, byKernel) {
      if (byKernel) model.flush();
      for (const entity of model.select(["and", it, part])) {
        model.write(entity, {
          definition: it,
          target: model.pairs(entity, it)[0]?.target,
          values: { n: value },
        });
      }
      if (byKernel) model.flush();
    },
    hold: (action) => model.hold(action),
    watch(it, part) {
      model.flush();
      model.readers.push({
        definition: it,
        part,
        isNew: true,
        added: new Set(),
        changed: new Set(),
        removed: new Map(),
      });
    },
    read(at) {
      const reader = model.readers[at];
      if (reader === undefined) return undefined;
      model.flush();
      const { definition, part = ["and"], isNew } = reader;
      const gained = (set) =>
        sorted(model.select(["and", definition, part]).filter((it) => isNew || set.has(it)));
      const hasValue = [Wide, Loose, Aims].includes(definition);
      const waits = (it) => model.isAlive(it) && model.data.get(it).has(DISABLED);
      const lost = sorted(reader.removed.keys()).filter(
        (it) => !waits(it) && model.matches(it, part),
      );
      const seen = [reader.added, reader.changed].map((set) =>
        gained(set).map((it) => [it, false]),
      );
      seen.push(lost.map((it) => [it, hasValue && reader.removed.get(it).n]));
      const kept = (set) => new Set([...(isNew ? model.data.keys() : set)].filter(waits));
      Object.assign(reader, {
        isNew: false,
        added: kept(reader.added),
        changed: kept(reader.changed),
        removed: new Map([...reader.removed].filter(([it]) => waits(it))),
      });
      return seen;
    },
    observe(event, it, callback) {
      if (event === "change") model.flush();
      model.observers.push({ event, definition: it, callback });
    },
    observeQuery: (event, part, callback) =>
      void model.observers.push({ event, filter: ["and", part], callback }),
    select(part) {
      const by =
        (...keys) =>
        (a, b) =>
          keys.map((key) => key(a) - key(b)).find((it) => it !== 0);
      const depth = (entity) => model.depth(entity, ChildOf);
      const layers = model.select(["and", Wide, part]).filter((it) => depth(it) <= 1);
      return [
        sorted(model.select(part)),
        model.select(["and", Loose, part]).sort(by((it) => nOf(it, Loose), indexOf)),
        layers.sort(by(depth, (it) => -nOf(it, Wide), indexOf)),
        true,
      ];
    },
    compact() {},
  };
  return [real, naive];
}

/** What a walk goes over. No call picks it. */
const Host = tag("Host");
const HOST = 2 ** 24;

class Player {
  handles = [];
  results = [];
  /** For each observer, what it was told. The order of one entity's pairs is left open. */
  told = [];

  constructor(calls) {
    this.calls = calls;
  }

  play([name, ...parts]) {
    try {
      this.results.push(
        this.#call(
          name,
          parts.map((it, at) => this.#resolve(name, it, at)),
        ),
      );
    } catch (error) {
      if (!(error instanceof Refused || error.name === "EcsError")) throw error;
      this.results.push(error.code);
    }
  }

  #entity = (back) => this.handles.at(-1 - (back % this.handles.length)) ?? 2 ** 30;

  #resolve(name, part, at) {
    if (name === "walk") return part;
    if (at === 0 && ["add", "remove", "despawn"].includes(name)) return part.map(this.#entity);
    if (at === 0 && ["disable", "write"].includes(name)) return this.#entity(part);
    const withHandles = (it) => {
      if (Array.isArray(it)) return it.map(withHandles);
      if (it?.via) return { ...it, terms: withHandles(it.terms) };
      if (typeof it?.related === "number") return { related: this.#entity(it.related) };
      return typeof it?.target === "number" ? { ...it, target: this.#entity(it.target) } : it;
    };
    return withHandles(part);
  }

  #call(name, parts) {
    const { calls } = this;
    if (name === "walk")
      return calls.hold(() => parts[0].map((inner) => this.play(inner))) && undefined;
    if (name.startsWith("observe"))
      return calls[name](parts[0], parts[1], this.#observer(parts[2]));
    const result = calls[name](...parts);
    if (name === "spawn") this.handles.push(result);
    return result;
  }

  #observer(reaction) {
    const told = [];
    this.told.push(told);
    return (entity, target) => {
      told.push(`${entity} ${target}`);
      if (entity === HOST) return;
      if (reaction === "despawn") this.calls.despawn([entity]);
      if (reaction === "mark") this.calls.add([entity], [{ definition: Mark }]);
      if (reaction === "unflag") this.calls.remove([entity], [{ definition: Flag }]);
    };
  }
}

function expectSameState(world, model, handles) {
  checkInvariants(world);
  const real = handles.map((entity) => [
    world.isAlive(entity),
    world.isDisabled(entity),
    [Mark, Flag].map((it) => world.has(entity, it)),
    [Wide, Loose].map((it) => world.tryGet(entity, it)),
    RELATIONS.map((it) => [[...world.targets(entity, it)], [...world.sources(entity, it)]]),
    [Likes, Aims].map((it) =>
      [...world.targets(entity, it)].map((target) => world.get(entity, it(target))),
    ),
  ]);
  const naive = handles.map((entity, _, __, items = model.data.get(entity) ?? new Map()) => [
    model.isAlive(entity),
    items.has(DISABLED),
    [Mark, Flag].map((it) => items.has(keyOf(it))),
    [Wide, Loose].map((it) => items.get(it)?.values),
    RELATIONS.map((it) => [
      model.pairs(entity, it).map(({ target }) => target),
      model.sources(entity, it),
    ]),
    [Likes, Aims].map((it) => model.pairs(entity, it).map(({ values }) => values)),
  ]);
  expect(real).toEqual(naive);
  expect(world.entityCount).toBe(model.data.size);
}

test.each([
  ["with the journal lazy", {}, false],
  ["inspected after every call", {}, true],
  ["with a limit in reach", { maxBytes: 100_000 }, false],
])("the whole data model matches the naive one, %s", (_, options, inspects) => {
  const property = fc.property(game, (operations) => {
    const [world, model] = [new World(options), new LinkedModel(RELATIONS)];
    world.spawn(Host);
    model.spawn([{ definition: Host }]);
    const [real, naive] = callsOn(world, model).map((calls) => new Player(calls));
    const taken = ({ results, told }) => [results.splice(0), told.map((it) => it.splice(0).sort())];
    for (const each of operations) {
      real.play(each);
      naive.play(each);
      expect(taken(real)).toEqual(taken(naive));
      if (inspects) expectSameState(world, model, naive.handles);
    }
    expectSameState(world, model, naive.handles);
    world.dispose();
  });
  fc.assert(property, { seed: 1225, numRuns: inspects ? Math.ceil(RUNS / 2) : RUNS });
});
