// What an object shows at run time looks public, whether or not it is declared.
import { inspect } from "node:util";
import {
  component,
  Executor,
  event,
  history,
  not,
  record,
  spatialIndex,
  system,
  t,
  World,
  write,
} from "colonnade";
import { Replica } from "colonnade/client";
import { editor } from "colonnade/editor";
import { Replicator } from "colonnade/replication";
import { TraceRecorder } from "colonnade/trace";
import { expect, test } from "vitest";
import { declarations } from "./declarations.js";

const { checker, exported } = declarations();

const Place = component("Place", ["x", "y"]);
const Signal = event("Signal");
const Grid = spatialIndex("Grid", { position: Place, cellSize: 1 });
const replicator = (world) => new Replicator(world, { components: [Place], interest: Grid });

const OBJECTS = [
  ["World", (world) => world],
  ["Store", (world) => world.store],
  ["Executor", () => new Executor({ threads: 1 })],
  ["WorldSchedule", (world) => world.schedule],
  ["WorldCommands", (world) => world.commands],
  ["SpawnTicket", (world) => world.commands.spawn()],
  ["Query", (world) => world.query(Place)],
  ["Reader", (world) => world.reader(Place)],
  ["EventReader", (world) => world.reader(Signal)],
  ["Cursor", (world) => world.cursor(Place)],
  ["Spatial", (world) => world.spatial(Grid)],
  ["Space", (world) => world.space("here")],
  ["EntityBuilder", (world) => world.entity()],
  ["EntityWrapper", (world) => world.entity(world.spawn())],
  ["History", (world) => history(world, { ticks: 1 })],
  ["Past", (world) => history(world, { ticks: 1 }).at(0)],
  ["Recording", record],
  ["Replicator", replicator],
  ["Peer", (world) => replicator(world).connect()],
  ["SharedView", (world) => replicator(world).view({ sources: world.query(Place), radius: 1 })],
  ["Replica", () => new Replica([Place])],
  ["ReadonlyQuery", () => new Replica([Place]).query(Place)],
  ["ReplicaPast", () => new Replica([Place]).at(0)],
  ["EventReader", () => new Replica([Signal]).reader(Signal)],
  ["Editor", (world) => world.use(editor()).editor],
  ["Edit", (world) => world.use(editor()).editor.undo()],
  ["FieldHandle", (world) => world.use(editor()).editor.field(world.spawn(Place), Place.x)],
  ["TraceRecorder", () => new TraceRecorder()],
];

const namesOn = (object) =>
  object === null || object === Object.prototype
    ? []
    : [...Object.getOwnPropertyNames(object), ...namesOn(Object.getPrototypeOf(object))];

test.each(OBJECTS)("%s has just the members that it declares (%#)", (type, make) => {
  const { symbol } = exported.find(({ name }) => name === type);
  const members = checker.getDeclaredTypeOfSymbol(symbol).getProperties();
  const declared = members.map(({ name }) => name).filter((name) => !/^(__|#)/.test(name));
  const shown = new Set(namesOn(make(new World())));
  shown.delete("constructor");
  expect([...shown].sort()).toEqual(declared.sort());
});

test("a log shows what a definition or a term is, and not its insides", () => {
  const idle = system({ name: "idle", run() {} });
  const values = [Place, Place.x, Place({ x: 1 }), write(Place), not(Place), t.f32(), Grid, idle];
  expect(values.map((value) => inspect(value))).toEqual([
    "[component Place]",
    "[field Place.x]",
    "[bundle of Place]",
    "[write(Place)]",
    "[term not(…)]",
    "[field type t.f32()]",
    "[spatial index Grid]",
    '[system "idle"]',
  ]);
});
