// Right calls of the public functions, as `[owner, name, ...arguments]`, for tests to spoil.
import * as core from "colonnade";
import { Replica } from "colonnade/client";
import { editor } from "colonnade/editor";
import * as primitives from "colonnade/primitives";
import { Replicator } from "colonnade/replication";
import * as tracing from "colonnade/trace";
import { isNative } from "../support/hosts.js";

const { ChildOf, component, t, World, write } = core;

const Place = component("Place", { x: t.f32(), y: t.f32() });
const Kit = component("Kit", {
  foe: t.ref(),
  isOn: t.bool(),
  kind: t.enum(["a", "b"]),
  name: t.string(8),
  blob: t.bytes(4),
  pair: t.tuple(t.i16(), 2),
  list: t.array(t.u8(), 2),
  cells: t.buffer(t.f32(), 2),
});
const Hot = core.tag("Hot");
const Mesh = core.objectComponent("Mesh", () => ({}), { transient: true });
const Score = core.singleton("Score", { points: t.u32() });
const Config = core.resource("Config");
const Hit = core.event("Hit", { by: t.ref(), power: t.f32() });
const Owes = core.relation("Owes", { fields: { gold: t.u32() } });
const Grid = core.spatialIndex("Grid", { position: Place, cellSize: 1 });
const Group = core.systemSet("Group");
const nothing = () => {};
const idle = core.system({ name: "idle", run: nothing });
const other = core.system({ name: "other", run: nothing });
const span = Object.freeze({ kind: "tick", name: "tick", thread: "main", start: 0, duration: 1 });
const kit = (foe) => ({
  foe,
  isOn: true,
  kind: "b",
  name: "é",
  blob: Uint8Array.of(1),
  pair: [1, 2],
  list: [1],
  cells: Float32Array.of(1, 2),
});

/** An owner on which a call stands for `new`. */
const making = (Class) => ({ [Class.name]: (...parameters) => new Class(...parameters) });
const calling = (name, run) => [{ [name]: run }, name];

export function scene() {
  const world = new World({ checks: true });
  const [e, f] = world.spawnMany(2, Place, Kit);
  world.add(e, Mesh(), Owes(f, { gold: 1 }));
  world.register(Hot, Score, Hit);
  world.setResource(Config, 1);
  world.addSystems(idle);
  return { world, e, f };
}

const definitions = ({ f }) => [
  [core, "component", "C", { x: t.f32() }, { storage: "table", transient: false, version: 1 }],
  [core, "component", "C", ["x"], { methods: { size: nothing }, version: 1, migrate: nothing }],
  [core, "tag", "C", { storage: "sparse" }],
  [core, "objectComponent", "C", nothing, { reset: nothing, save: nothing, load: nothing }],
  [core, "singleton", "C", { x: t.f32() }, { version: 1 }],
  [core, "resource", "C"],
  [core, "event", "C", { x: t.f32() }, { version: 1 }],
  [core, "relation", "C", { fields: ["x"], exclusive: true, onTargetDespawn: "clear" }],
  [core, "template", Place],
  [core, "spatialIndex", "C", { position: Place, cellSize: 1, radius: Place.x, filter: [Hot] }],
  [core, "describe", Place],
  [t, "enum", ["a"]],
  [t, "enum", { a: 1 }],
  ...["string", "bytes"].map((name) => [t, name, 4]),
  ...["tuple", "array", "buffer"].map((name) => [t, name, t.u8(), 2]),
  [t.f32(), "default", 1],
  [t.tuple(t.u8(), 2), "default", [1, 2]],
  [...calling("Kit", Kit), kit(f)],
  [...calling("Owes", Owes), f, { gold: 1 }],
  [Mesh, "of", {}],
  ...["indexOf", "generationOf", "related"].map((name) => [core, name, f]),
  ..."write optional has and or not added changed removed query anyMatch"
    .split(" ")
    .map((name) => [core, name, Place]),
  [core, "where", nothing],
  [core, "withTarget", ChildOf, Hot],
  [core, "sortBy", Place.x, "asc"],
  [core, "hierarchy", ChildOf, 1],
  [core, "reader", Hit],
  [core, "systemSet", "C"],
  [core, "everyNTicks", 2],
  [core, "resourceEquals", Config, 1],
  [core, "isEcsError", {}, "INTERNAL"],
  [core, "plugin", { name: "p", dependencies: [], install: nothing, settle: nothing }],
];

const entities = ({ world, e, f }) => [
  [making(World), "World", { tickRate: 30, maxCatchUp: 2, seed: 1, capacity: 4, checks: true }],
  [making(World), "World", { maxEntities: 9, maxBytes: 1e6, retention: 9, maxCommands: 9 }],
  [making(World), "World", { executor: undefined }],
  [making(core.Executor), "Executor", { threads: 1 }],
  ...[world, world.space("here"), world.commands].map((owner) => [owner, "spawn", Place]),
  [world, "spawnMany", 2, Place],
  ..."despawn isAlive components disable enable isDisabled entity spaceOf instantiate"
    .split(" ")
    .map((name) => [world, name, f]),
  ...[world, world.commands].flatMap((owner) =>
    ["disable", "enable"].map((name) => [owner, name, f, { descendants: true }]),
  ),
  [world, "despawnMany", [f]],
  [world, "exportEntities", [e, f]],
  [
    world,
    "importEntities",
    world.exportEntities([e, f]),
    { rename: { Old: "Hot" }, drop: ["Gone"] },
  ],
  [world, "replaceSystem", core.system({ name: "idle", run: nothing })],
  ...["add", "insert", "remove", "has"].map((name) => [world, name, e, Hot]),
  ...["addMany", "removeMany"].map((name) => [world, name, [e], Hot]),
  [world, "space", "there"],
  [world, "defer", nothing],
  ...["get", "tryGet", "set", "replace"].map((name) => [world, name, e, Kit, kit(f)]),
  ...["get", "set", "replace"].map((name) => [world, name, Score, { points: 1 }]),
  [world, "get", e, Owes(f), {}],
  ...Object.entries(kit(f)).map(([name, value]) => [world, "set", e, Kit[name], value]),
  [world, "accessor", e, Place],
  [world, "cursor", Place],
  [world.cursor(Place), "at", e],
  ...["gather", "scatter"].map((name) => [world, name, [e], Place.x, new Float32Array(1)]),
  [world, "scatter", [e], Place.x, [1]],
  [world, "scatter", [e], Kit.foe, [f]],
  [world, "singleton", Score],
  ...["take", "keep", "markChanged"].map((name) => [world, name, e, Mesh]),
  ...["resource", "hasResource", "removeResource"].map((name) => [world, name, Config]),
  [world, "setResource", Config, 2],
  ..."target targets sources ancestors descendants root"
    .split(" ")
    .map((name) => [world, name, e, ChildOf]),
  [world, "backrefs", f, Kit.foe],
  ...["add", "remove", "get", "has"].map((name) => [world.entity(e), name, Place]),
  [world.entity(e), "set", Place, { x: 1 }],
  [world.entity(e), "on", "change", Place, nothing],
  [world.entity(), "add", Place],
  [world, "register", Hot],
  [world, "definition", "Hot"],
  ...(isNative ? [[world.store, "buffer", 1]] : []),
];

const accessors = ({ world, e, f }) =>
  Object.entries(kit(f)).map(([name, value]) => [
    ...calling(`accessor.${name} =`, (given) => {
      world.accessor(e, write(Kit))[name] = given;
    }),
    value,
  ]);

const searches = (owner) => [
  ...["within", "count", "nearest"].map((name) => [owner, name, 0, 0, 1, { where: nothing }]),
  [owner, "raycast", 0, 0, 1, 0, 1, { except: undefined }],
  [owner, "inBox", 0, 0, 1, 1],
  [owner, "pairs", 1],
];

const reads = (owner, e) => [
  ...["has", "get", "tryGet"].map((name) => [owner, name, e, Place]),
  [owner, "isAlive", e],
];

const walks = (owner, e) => [
  [owner, "query", Place],
  [owner.query(Place), "each", nothing],
  [owner.query(Place), "has", e],
  ...["and", "or", "not"].map((name) => [owner.query(Place), name, Kit]),
  [owner.query(Place), "sortBy", Place.x, "desc"],
  [owner.query(Place), "hierarchy", ChildOf, 1],
  [owner, "reader", Hit],
  [owner.reader(Hit), "each", nothing],
  [owner, "on", "add", Place, nothing, { entity: e }],
  [owner, "on", "enter", owner.query(Place), nothing, { existing: true }],
  [owner, "on", "despawn", e, nothing],
];

const queries = ({ world, e, f }) => [
  ...walks(world, e),
  [world, "reader", Place],
  [world.query(Place), "chunks", nothing],
  [world, "on", "restore", nothing],
  [world, "emit", Hit, { by: f, power: 1 }],
  [world, "spatial", Grid],
  ...searches(world.spatial(Grid)),
];

const systems = ({ world }) => {
  const adding = calling("system", (options) => world.addSystems(core.system(options)));
  const order = { before: ["idle"], after: [], runIf: [nothing] };
  return [
    [...adding, { name: "a", query: [Place], uses: { n: 1, list: [1] }, each: nothing, ...order }],
    [...adding, { name: "a", run: nothing, phase: "fixed", priority: 1, sets: [Group] }],
    [...adding, { name: "a", run: nothing, strict: true, onAdded: nothing, onRemoved: nothing }],
    [...adding, { name: "a", query: [Place], uses: { n: 1 }, kernel: nothing, precision: "f32" }],
    [...adding, { name: "a", query: [Place], chunks: nothing }],
    [
      core,
      "system",
      {
        name: "a",
        query: [Place],
        parallel: { module: import.meta.url, export: "scene", minRows: 1 },
      },
    ],
    [world, "addSystems", other],
    [world, "removeSystems", idle],
    [world, "runSystem", idle, 1],
    [world, "update", 0.1],
    [...calling("start", (options) => world.stop(world.start(options))), { onError: nothing }],
    [world.schedule, "addPhase", "late", { loop: "fixed", before: [], after: ["fixed"] }],
    [world.schedule, "runPhase", "fixed", 1],
    [world.schedule, "configureSet", Group, order],
    [world.schedule, "attachBackend", { name: "b", prepare: nothing }],
    [core, "explain", world, idle],
    [world, "use", { name: "p", dependencies: [], install: nothing }],
    [world, "hasPlugin", "p"],
    [tracing, "trace", world, nothing],
    [making(tracing.TraceRecorder), "TraceRecorder", { capacity: 4 }],
    [tracing, "toChromeTrace", [span]],
    [new tracing.TraceRecorder(), "write", [span], 0],
  ];
};

const contexts = ({ world, e, f }) => {
  const uses = { Kit, Owes, Hit, Grid, Blank: core.template(Place), hits: core.reader(Hit) };
  const on = (key, name, ...given) => [
    ...calling(`ctx.${key ?? ""} ${name}`, (...parameters) => {
      const run = (ctx) => (key ? ctx[key] : ctx)[name](...parameters);
      world.runSystem(core.system({ name: "a", uses, run }));
    }),
    ...given,
  ];
  return [
    ...["isAlive", "despawn", "enable", "disable"].map((name) => on(null, name, e)),
    ...["has", "at", "remove"].map((name) => on("Kit", name, e)),
    on("Kit", "add", e, { foe: f }),
    ...["target", "has", "remove"].map((name) => on("Owes", name, e, f)),
    on("Owes", "add", e, f, { gold: 1 }),
    on("Hit", "emit", { by: f }),
    on("Blank", "spawn", { Place: { x: 1 } }),
    on("hits", "each", nothing),
    on("Grid", "nearest", 0, 0, 1, { except: e }),
  ];
};

const commands = ({ world, e, f }) => [
  ...["despawn", "enable", "disable"].map((name) => [world.commands, name, e]),
  ...["add", "remove"].map((name) => [world.commands, name, e, Hot]),
  [world.commands, "set", e, Place, { x: 1 }],
  [world.commands, "set", e, Place.x, 1],
  [world.commands, "spawnIn", "here", Place],
  [world.commands, "emit", Hit, { by: f }],
  [world.commands, "defer", nothing],
  [core, "connectCommands", world.commands.port()],
];

const saving = ({ world }) => {
  const [saved, log] = [world.snapshot(), core.record(world).stop()];
  const names = { drop: ["Gone"], rename: { Old: "Hot" } };
  return [
    [world, "snapshot", { history: false }],
    [world, "restore", saved, names],
    [core, "diff", saved, saved],
    [core, "history", world, { ticks: 2, interpolate: [[Place.x, "angle"]] }],
    [core, "record", world, { hashEvery: 1, maxBytes: 1e6 }],
    [core, "replay", world, log, { until: 0, onTick: nothing, verify: true, ...names }],
  ];
};

const pasts = ({ world, e }) => {
  const past = core.history(world, { ticks: 2 });
  return [
    ...["at", "rollback"].map((name) => [past, name, 0]),
    ...reads(past.at(0), e),
    [past.at(0), "spatial", Grid],
  ];
};

const replication = ({ world, e, f }) => {
  const components = [Place, Kit, Hit, Score, ChildOf];
  const net = new Replicator(world, { components, interest: Grid });
  const [peer, replica] = [
    net.connect({ reliable: false, radius: Infinity }),
    new Replica(components),
  ];
  const packets = [];
  net.encode((_, bytes) => packets.push(bytes));
  replica.apply(packets[0]);
  const sources = world.query(Place);
  const sight = { entity: e, radius: 1, views: [net.view({ sources, radius: 1 })], maxBytes: 900 };
  const listed = [
    { component: Place, to: "owner" },
    { component: Kit, to: { sameAs: Kit.kind } },
    { component: Hit, to: { seeing: Hit.by } },
  ];
  return [
    [
      making(Replicator),
      "Replicator",
      world,
      { components: listed, owner: Kit.foe, quantize: [[Place.x, 1]], interest: Grid },
    ],
    [net, "connect", { ...sight, reliable: true }],
    [net, "view", { sources, radius: 1 }],
    [net, "encode", nothing],
    [net, "teleport", e],
    [peer, "update", sight],
    ...["show", "hide", "reset"].map((name) => [peer, name, f]),
    [peer, "ack", replica.ack()],
    [making(Replica), "Replica", listed, { historyTicks: 2, interpolate: [[Place.x, "step"]] }],
    [replica, "apply", packets[0]],
    [replica, "at", 0],
    [replica, "get", e, Place, {}],
    [replica, "singleton", Score],
    ...["target", "targets", "sources"].map((name) => [replica, name, e, ChildOf]),
    ...reads(replica, e),
    ...reads(replica.at(0), e),
    ...walks(replica, e),
  ];
};

const editing = ({ world, e }) => {
  const edits = world.use(editor()).editor;
  const options = { label: "move", merge: "x" };
  return [
    [...calling("editor", editor), { maxSteps: 2, maxChanges: 9 }],
    [edits, "transact", nothing, options],
    [edits, "resolve", e],
    [edits, "field", e, Place.x],
    [edits.field(e, Place.x), "set", 1, options],
    [edits.field(e, Place.x), "onChange", nothing],
  ];
};

const collections = () => {
  const { BinaryHeap, BitSet, GrowableTypedArray, SparseMap, SparseSet } = primitives;
  const [sets, map] = [[new BitSet([1]), new SparseSet([1])], new SparseMap([[1, 1]])];
  const list = new GrowableTypedArray(Float32Array, 2);
  list.push(1);
  return [
    ...[BitSet, SparseSet].map((Class) => [making(Class), Class.name, [1]]),
    ...sets.flatMap((set) => ["has", "add", "delete"].map((name) => [set, name, 1])),
    ..."and or andNot contains overlaps equals".split(" ").map((name) => [sets[0], name, sets[0]]),
    ...["indexOf", "at"].map((name) => [sets[1], name, 0]),
    [making(SparseMap), "SparseMap", [[1, 1]]],
    ...["has", "get", "set", "delete"].map((name) => [map, name, 1]),
    [making(GrowableTypedArray), "GrowableTypedArray", Float32Array, 2],
    ...["get", "push", "swapRemove", "reserve", "resize"].map((name) => [list, name, 0]),
    [list, "set", 0, 1],
    [making(BinaryHeap), "BinaryHeap", nothing, [1]],
    [primitives, "topologicalSort", [1, 2], [[1, 2]], nothing],
  ];
};

export const CALLS = {
  definitions,
  entities,
  accessors,
  queries,
  systems,
  contexts,
  commands,
  saving,
  pasts,
  replication,
  editing,
  collections,
};
