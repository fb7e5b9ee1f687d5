import {
  anyMatch,
  everyNTicks,
  not,
  type RunCondition,
  resource,
  resourceEquals,
  system,
  systemSet,
  World,
} from "colonnade";
import { typeOf } from "./same.js";
import { Frozen, Position } from "./world.js";

const Mode = resource<"play" | "pause">("Mode");
const Physics = systemSet("physics");
const world = new World({ maxCatchUp: 2 });
const run = () => {};

const placed = system({
  name: "placed",
  phase: "custom",
  sets: [Physics],
  after: [Physics, "other"],
  priority: 1,
  strict: true,
  runIf: [everyNTicks(2), anyMatch(Position, not(Frozen)), (it) => it.tick > 0],
  onAdded: (it) => typeOf(it).is<World>(),
  query: [Position],
  each: (p) => typeOf(p.x).is<number>(),
});
typeOf(resourceEquals(Mode, "play")).is<RunCondition>();
world.schedule.addPhase("custom", { loop: "fixed", after: "fixed" });
world.schedule.configureSet(Physics, { before: placed, runIf: everyNTicks(2) });
world.start({ onError: (error) => typeOf(error).is<unknown>() });

// @ts-expect-error not a value of the resource
resourceEquals(Mode, "stop");
// @ts-expect-error a condition gives a boolean
system({ name: "a", run, runIf: async () => true });
// @ts-expect-error a system is no set
system({ name: "a", run, sets: placed });
// @ts-expect-error no such loop
world.schedule.addPhase("other", { loop: "often" });
// @ts-expect-error the schedule's insides are not public
world.schedule.roster;
// @ts-expect-error read-only
world.alpha = 0;
