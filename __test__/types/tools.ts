import { type Backend, type ParallelFunction, system, World, type Write, write } from "colonnade";
import { type Span, TraceRecorder, toChromeTrace, trace } from "colonnade/trace";
import { attachWorkers, type Workers } from "colonnade/workers";
import { typeOf } from "./same.js";
import { Position } from "./world.js";

const world = new World();
const parallel = { module: { href: "file:///rows.js" }, export: "slide" };
world.addSystems(system({ name: "slide", query: [write(Position)], parallel }));
typeOf(attachWorkers(world, { count: 2 })).is<Promise<Workers>>();

export const slide: ParallelFunction<[Write<typeof Position>], { speed: number }> = (
  position,
  start,
  _end,
  { dt, speed },
) => {
  position.x[start] += speed * dt;
};
export const peek: ParallelFunction<[typeof Position]> = (position, start) => {
  // @ts-expect-error read-only
  position.x[start] = 0;
};

const backend: Backend = {
  name: "test",
  prepare(it) {
    if (it.kind !== "parallel") return undefined;
    typeOf(it.body.minRows).is<number>();
    return { run: (run) => run.walk(([first]) => typeOf(first.count).is<number>()) };
  },
};
typeOf(world.schedule.attachBackend(backend)).is<() => void>();

const recorder = new TraceRecorder();
trace(world, recorder);
trace(world, (spans) => typeOf(spans).is<readonly Span[]>());
typeOf(toChromeTrace(recorder.spans())).is<string>();

// @ts-expect-error two bodies
system({ name: "a", query: [Position], parallel, each() {} });
// @ts-expect-error no export
system({ name: "a", query: [Position], parallel: { module: "/rows.js" } });
