import { component, history, t, tag, World } from "colonnade";
import { Prediction } from "colonnade/prediction";
import { typeOf } from "./same.js";

const Health = component("Health", { now: t.u8() });
const Hunter = component("Hunter", { prey: t.ref() });
const Boss = tag("Boss");

const world = new World();
const game = new Prediction(new World(), { components: [Health, Boss] }, { send() {} });

// A reference and a prediction's entity may be null, which the calls that ask take as "not there".
const prey = world.get(world.spawn(Hunter), Hunter.prey);
typeOf(world.tryGet(prey, Health.now)).is<number | undefined>();
typeOf(world.has(prey, Boss)).is<boolean>();
typeOf(world.isAlive(prey)).is<boolean>();
typeOf(game.view.tryGet(game.entity, Health)).is<{ now: number } | undefined>();
typeOf(game.view.has(game.entity, Boss)).is<boolean>();
typeOf(game.view.isAlive(game.entity)).is<boolean>();
typeOf(history(world, { ticks: 1 }).at(0).tryGet(prey, Health.now)).is<number | undefined>();

// @ts-expect-error: `get` throws for null.
world.get(prey, Health.now);
// @ts-expect-error: and so does a view's.
game.view.get(game.entity, Health);
