import type { World } from "colonnade";
import * as react from "colonnade/react";
import {
  ChildOf,
  component,
  type Entity,
  type ExitReason,
  event,
  not,
  objectComponent,
  relation,
  singleton,
  t,
  tag,
  type WorldReader,
} from "colonnade/schema";
import * as solid from "colonnade/solid";
import { typeOf } from "../same.js";

const Health = component("Health", { now: t.i32(), mood: t.enum(["calm", "angry"]) });
const Frozen = tag("Frozen");
const Match = singleton("Match", { round: t.u8() });
const Owes = relation("Owes", { fields: { gold: t.u32() } });
const Hit = event("Hit", { damage: t.u8() });
const Mesh = objectComponent("Mesh", () => new Date());
declare const e: Entity;
declare const selected: () => Entity | null;

const world = react.useWorld();
typeOf(world).is<WorldReader>();
typeOf(react.useWorld<World>()).is<World>();
typeOf(react.useField(selected(), Health.mood)).is<"calm" | "angry" | undefined>();
typeOf(react.useField(Match.round)).is<number>();
typeOf(react.useComponent(e, Owes(e))).is<{ gold: number } | undefined>();
typeOf(react.useComponent(e, Mesh)).is<Date | undefined>();
typeOf(react.useComponent(Match)).is<{ round: number }>();
typeOf(react.useHas(e, Frozen)).is<boolean>();
typeOf(react.useQuery(Health, not(Frozen))).is<readonly Entity[]>();
typeOf(react.useQueryFirst(world.query(Health))).is<Entity | null>();
typeOf(react.useTarget(e, ChildOf)).is<Entity | null>();
typeOf(react.useChildren(react.useEntity())).is<readonly Entity[]>();
react.useOn("add", Owes, (_, target) => typeOf(target).is<Entity>(), { entity: selected() });
react.useOn("exit", world.query(Health), (_, why) => typeOf(why).is<ExitReason | undefined>());
react.useOn(Hit, (hit) => typeOf(hit).is<{ damage: number }>());
react.Component({ read: Health, children: ({ now }) => void typeOf(now).is<number>() });
react.Component({ add: Health({ now: 1 }) });
react.Entities({ query: [Health], children: (it) => void typeOf(it).is<Entity>() });
// @ts-expect-error
react.useField(Health.now);
// @ts-expect-error
react.useField(e, Match.round);
// @ts-expect-error
react.useComponent(e, Frozen);
// @ts-expect-error
react.useField(selected, Health.now);
// @ts-expect-error
react.useOn("added", Health, () => {});

typeOf(solid.createField(selected, Health.mood)()).is<"calm" | "angry" | undefined>();
typeOf(solid.createField(Match.round)()).is<number>();
typeOf(solid.createComponent(e, Health)()?.now).is<number | undefined>();
typeOf(solid.createComponent(e, () => Owes(e))()).is<{ gold: number } | undefined>();
typeOf(solid.createComponent(selected, Mesh)()).is<Date | undefined>();
typeOf(solid.createComponent(Match)()).is<{ round: number }>();
typeOf(solid.createHas(e, () => Owes(e))()).is<boolean>();
typeOf(solid.createQuery(Health, () => ChildOf(e))()).is<readonly Entity[]>();
typeOf(solid.createQueryFirst(() => world.query(Health))()).is<Entity | null>();
typeOf(solid.createTarget(selected, ChildOf)()).is<Entity | null>();
typeOf(solid.createChildren(selected, Owes)()).is<readonly Entity[]>();
solid.createOn("change", Health, (it) => typeOf(it).is<Entity>(), { entity: selected });
solid.createOn("despawn", selected, (it) => typeOf(it).is<Entity>());
solid.Component({ read: Health, children: (it) => void typeOf(it().now).is<number>() });
// @ts-expect-error
solid.createField(e, Health);
// @ts-expect-error
solid.createQuery(Match);
