import {
  component,
  type Entity,
  not,
  type RayHit,
  type SpatialIndex,
  spatialIndex,
  t,
  World,
} from "colonnade";
import { typeOf } from "./same.js";
import { Frozen, Health, Position } from "./world.js";

const Place = component("Place", ["x", "y", "z", "size"]);
const Flat = spatialIndex("Flat", { position: Position, cellSize: 8, filter: [not(Frozen)] });
const Deep = spatialIndex("Deep", { position: Place, cellSize: 8, radius: Place.size });
typeOf(Flat).is<SpatialIndex<2>>();
typeOf(Deep).is<SpatialIndex<3>>();

const world = new World();
world.register(Flat, Position);
const [flat, deep] = [world.spatial(Flat), world.spatial(Deep)];
typeOf(flat.within(0, 0, 1, { where: (entity) => world.has(entity, Health) })).is<Entity[]>();
typeOf(deep.nearest(0, 0, 0, 1, { except: flat.nearest(0, 0, 1) })).is<Entity | null>();
typeOf(deep.raycast(0, 0, 0, 1, 0, 0, 9)).is<RayHit | null>();
typeOf(flat.inBox(0, 0, 1, 1)).is<Entity[]>();
typeOf(flat.pairs()).is<[Entity, Entity][]>();

// @ts-expect-error: a point in 3D
flat.within(0, 0, 0, 1);
// @ts-expect-error: a point in 2D
deep.count(0, 0, 1);
// @ts-expect-error: no x and y
spatialIndex("Bad", { position: Health, cellSize: 1 });
// @ts-expect-error: not a number
spatialIndex("Bad", { position: Position, cellSize: 1, radius: Health.hurt });
// @ts-expect-error: not a number
spatialIndex("Bad", { position: component("Text", { x: t.f32(), y: t.string() }), cellSize: 1 });
