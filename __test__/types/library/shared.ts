// A package that emits declarations must be able to name each type that it infers.
import * as c from "colonnade";
import { editor } from "colonnade/editor";

export const Body = c.component(
  "Body",
  { x: c.t.f32(), y: c.t.f32(), name: c.t.string(), pals: c.t.array(c.t.ref(), 2) },
  { methods: { one: () => 1 } },
);
export const Listed = c.component("Listed", ["a"]);
export const Marked = c.tag("Marked");
export const Score = c.singleton("Score", ["points"]);
export const Signal = c.event("Signal");
export const Likes = c.relation("Likes");
export const Thing = c.objectComponent("Thing", () => ({}));
export const Grid = c.spatialIndex("Grid", { position: Body, cellSize: 1 });
export const Unit = c.template(Body({ x: 1 }), Marked, Thing);
export const uses = { Body, Marked, Likes, Grid, all: c.query(Body), signals: c.reader(Signal) };
export const terms = [c.write(Body), c.not(Marked), c.removed(Listed), Likes(c.ANY)] as const;
export const extra = c.plugin({ name: "a", dependencies: [editor()], install: () => ({ a: 1 }) });

export const world = new c.World().use(editor());
export const entity = world.spawn();
export const made = [world.query(Body), world.cursor(Body), world.snapshot()] as const;
export const { kind } = c.describe(Body);
export const read = <C extends c.AnyComponent>(component: C) => world.get(entity, component);
export const entries = (it: c.KernelContext<typeof uses>) =>
  [it.Body, it.Marked, it.Likes, it.Grid] as const;
export const readerOf = (context: c.RunContext<[c.Change]>) => context.query;
export const parametersOf = (system: c.BackendSystem) => system.parameters;
