import {
  type AnyComponent,
  ChildOf,
  changed,
  type Entity,
  type ExportedEntities,
  not,
  optional,
  type Patch,
  removed,
  type Schema,
  type SchemaOf,
  system,
  World,
  withTarget,
} from "colonnade";
import { typeOf } from "./same.js";
import { Frozen, Position } from "./world.js";

const world = new World();
const entity = world.spawn();

// Code that takes any component can call it.
const all: AnyComponent[] = [Position];
for (const it of all) world.add(entity, it(), it(world.get(entity, it)));
const ofSchema = <S extends Schema>(it: AnyComponent<string, S>, values: Patch<NoInfer<S>>) =>
  world.spawn(it(values));
const ofComponent = <C extends AnyComponent>(it: C, values: Patch<SchemaOf<C>>) =>
  world.spawn(it(values));
ofSchema(Position, { x: 1 });
ofComponent(Position, { x: 1 });
// @ts-expect-error its values are still checked
ofSchema(Position, { x: "1" });
// @ts-expect-error and so are those of a known component
Position({ nope: 1 });

world
  .query(Position, not(withTarget(ChildOf, Frozen, Position)))
  .each((_, it) => typeOf(it).is<Entity>());
// @ts-expect-error a target has no changes
withTarget(ChildOf, changed(Position));
// @ts-expect-error it takes a relation
withTarget(Frozen, Position);

world.reader(removed(Position), optional(removed(Frozen))).each((p, it) => {
  typeOf(p.x).is<number>();
  typeOf(it).is<Entity>();
});
world
  .reader(removed(Frozen), optional(removed(Position)))
  .each((p) => typeOf(p?.x).is<number | undefined>());
// @ts-expect-error it needs a reader
world.query(optional(removed(Position)));

world.disable(entity, { descendants: true });
[entity].forEach(world.commands.enable);
system({
  name: "a",
  query: [Frozen],
  kernel: ({ entity, disable }) => disable(entity, { descendants: true }),
});

const data: ExportedEntities = world.exportEntities([entity]);
const [copy] = world.importEntities(data, { drop: ["Frozen"] });
typeOf(copy).is<Entity>();
