import {
  component,
  type Entity,
  event,
  query,
  reader,
  relation,
  resource,
  singleton,
  spatialIndex,
  system,
  t,
  template,
  write,
} from "colonnade";
import { typeOf } from "./same.js";
import { Frozen, Health, Position } from "./world.js";

const Mind = component("Mind", { mood: t.enum(["calm", "wild"]), rival: t.ref() });
const Rules = singleton("Rules", { gravity: t.f32() });
const Owes = relation("Owes", { fields: { gold: t.i32() } });
const Hit = event("Hit", { by: t.ref() });
const Log = resource<string[]>("Log");
const Spark = template(template(Position({ x: 1 })), Health, Frozen);

const shared = { Health, Frozen, Rules, Owes, Hit, Spark, list: [1, 2], typed: new Int8Array(2) };
const scriptOnly = {
  Log,
  hits: reader(Hit),
  all: query(Mind),
  health: write(Health),
  rules: write(Rules),
};

system({
  name: "kernel",
  query: [write(Mind)],
  uses: { ...shared, ...scriptOnly },
  kernel(mind, context) {
    const { entity, Health, Frozen, Rules, Owes, Hit, Spark, list, typed } = context;
    typeOf(
      context.random() + Health.at(entity).now + Rules.gravity + list[0] + typed[0],
    ).is<number>();
    typeOf(Owes.target(entity)).is<Entity | null>();
    if (Health.has(mind.rival)) context.despawn(mind.rival);
    Health.add(entity, { hurt: true });
    Frozen.add(entity);
    Owes.add(entity, entity, { gold: 1 });
    Hit.emit({ by: mind.rival });
    Spark.spawn({ Position: { y: 2 }, Health: { now: 1 } });
    // @ts-expect-error not a member
    mind.mood = "sad";
    // @ts-expect-error it may be null
    Health.at(mind.rival);
    // @ts-expect-error read-only
    Health.at(entity).now = 1;
    // @ts-expect-error read-only
    Rules.gravity = 1;
    // @ts-expect-error read-only
    list[0] = 1;
    // @ts-expect-error read-only
    typed[0] = 1;
    // @ts-expect-error a tag has no data
    Frozen.at(entity);
    // @ts-expect-error a misspelt field
    Owes.add(entity, entity, { glod: 1 });
    // @ts-expect-error a wrong value
    Hit.emit({ by: true });
    // @ts-expect-error not in the template
    Spark.spawn({ Mind: {} });
    // @ts-expect-error a misspelt field
    Spark.spawn({ Position: { z: 1 } });
    // @ts-expect-error not in kernels
    context.Log.length;
    // @ts-expect-error not in kernels
    context.health.at(entity);
  },
});

system({
  name: "script",
  uses: scriptOnly,
  run({ Log, hits, all, health, rules }) {
    typeOf(Log).is<string[]>();
    hits.each(({ by }) => {
      typeOf(by).is<Entity | null>();
      if (by !== null) health.at(by).now -= rules.gravity++;
    });
    all.each((mind) => typeOf(mind.mood).is<"calm" | "wild">());
  },
});

// @ts-expect-error no plain data
system({ name: "map", uses: { map: new Map() }, run() {} });
// @ts-expect-error a field by itself
system({ name: "field", uses: { now: Health.now }, run() {} });

const near = spatialIndex("near", { position: Position, cellSize: 4 });
system({
  name: "search",
  query: [Position],
  uses: { near },
  kernel({ x, y }, { near, entity }) {
    for (const other of near.within(x, y, 1, { except: entity })) typeOf(other).is<Entity>();
    // @ts-expect-error the index has two dimensions
    near.count(x, y, 0, 1);
    // @ts-expect-error not in kernels
    near.pairs();
  },
});
system({ name: "pairs", uses: { near }, run: ({ near }) => near.pairs().length });
