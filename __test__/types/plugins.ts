import { type Plugin, plugin, type StartOptions, World } from "colonnade";
import { typeOf } from "./same.js";

const census = plugin({
  name: "census",
  install: () => ({ census: { peak: 0 } }),
  settle: (world) => typeOf(world.census.peak).is<number>(),
});
const report = plugin({
  name: "report",
  dependencies: [census, "by name"],
  install: (world) => ({ report: () => `${world.census.peak}` }),
  dispose: (world) => typeOf(world.report()).is<string>(),
});
const indirect = plugin({
  name: "indirect",
  dependencies: [report],
  install(world) {
    typeOf(world.census.peak).is<number>();
  },
});
const named: Plugin<{ answer: number }> = { name: "named", install: () => ({ answer: 42 }) };

const world = new World().use(census).use(report).use(indirect).use(named);
typeOf(world.report()).is<string>();
typeOf(world.answer).is<number>();
typeOf(
  world.use({ name: "inline", install: (it) => ({ peak: it.census.peak }) }).peak,
).is<number>();
typeOf(world.hasPlugin(report)).is<boolean>();
export const plain: World = world;
typeOf(world.stop()).is<StartOptions | undefined>();

// @ts-expect-error not installed
new World().census;
// @ts-expect-error not installed
new World().use(census).report();
// @ts-expect-error its dependency is not installed
new World().use(report);
// @ts-expect-error one of its dependencies is not installed
new World().use(census).use(indirect);
// @ts-expect-error not among its dependencies
plugin({ name: "stranger", install: (it) => ({ peak: it.census.peak }) });
// @ts-expect-error no install
new World().use({ name: "empty" });
