// A kernel in the style of a real program, for tools to transform.
import {
  type AccessorsOf,
  component,
  type KernelContext,
  optional,
  system,
  t,
  template,
  World,
  write,
} from "colonnade";
import { LIMIT, lengthOf } from "./imported.js";

enum Gear {
  Low = 10,
  High = 20,
}

const Body = component(
  "Body",
  { x: t.f32(), y: t.f32(), gear: t.enum(Gear), trail: t.tuple(t.f64(), 3) },
  {
    methods: {
      slide(by: number) {
        this.x += by;
      },
    },
  },
);
const Mind = component("Mind", { mood: t.enum(["calm", "wary", "wild"]), rival: t.ref() });
const Boost = component("Boost", { factor: t.f32().default(2) });
const Spark = template(Boost);

const query = [write(Body), write(Mind), optional(Boost)] as const;
const uses = { LIMIT, lengthOf, Boost, Spark, steps: [0.5, 1.5], low: Gear.Low, high: Gear.High };
type Given = AccessorsOf<typeof query>;

const bodies = {
  live(body: Given[0], mind: Given[1], boost: Given[2], ctx: KernelContext<typeof uses>) {
    const { LIMIT, lengthOf, random, entity, steps } = ctx;
    function clamp(value: number, most = LIMIT) {
      return value > most ? most : Math.max(value, -most);
    }
    const jitter = () => random() - 0.5;
    for (const step of steps) body.slide(step * jitter() * (boost?.factor ?? 1));
    body.y = clamp(body.y + jitter());
    for (let at = body.trail.length - 1; at > 0; at--) body.trail[at] = body.trail[at - 1];
    body.trail[0] = lengthOf(body);
    body.gear = body.trail[0] > 1 ? ctx.high : ctx.low;
    switch (mind.mood) {
      case "calm":
        if (random() < 0.3) mind.mood = "wary";
        break;
      case "wary":
        mind.mood = mind.rival !== null && ctx.Boost.has(mind.rival) ? "wild" : "calm";
        break;
      default:
        ctx.Spark.spawn({ Boost: { factor: body.x } });
        if (random() < 0.2) ctx.despawn(entity);
    }
  },
};

/** Everything that ten ticks leave, with the body run as a kernel or in JavaScript. */
export function play(kind: "kernel" | "each"): string {
  const world = new World({ seed: 3 });
  const body = kind === "kernel" ? { kernel: bodies.live } : { each: bodies.live };
  world.addSystems(system({ name: "live", query, uses, ...body }));
  let rival = world.spawn(Boost);
  for (let at = 0; at < 30; at++) {
    rival = world.spawn(Body({ x: at / 10 }), Mind({ rival }), ...(at % 2 ? [Boost] : []));
  }
  for (let tick = 0; tick < 10; tick++) world.step();
  const state = [Body, Mind, Boost].map((definition) =>
    Array.from(world.query(definition), (entity) => [
      entity,
      world.get(entity, definition as typeof Body),
    ]),
  );
  world.dispose();
  return JSON.stringify(state);
}

/** The source that the compiler is given. */
export const source = (): string => String(bodies.live);
