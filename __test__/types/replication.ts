import { World } from "colonnade";
import { Replica, type ReplicaPast } from "colonnade/client";
import { type Peer, Replicator } from "colonnade/replication";
import {
  ChildOf,
  component,
  type Entity,
  type ExitReason,
  event,
  not,
  objectComponent,
  optional,
  singleton,
  spatialIndex,
  t,
  tag,
  type WorldReader,
} from "colonnade/schema";
import { typeOf } from "./same.js";

const Position = component("Position", { x: t.f32(), y: t.f32() });
const Owner = component("Owner", { player: t.ref(), team: t.u8() });
const Frozen = tag("Frozen");
const Match = singleton("Match", { round: t.u8() });
const Hit = event("Hit", { victim: t.ref(), damage: t.f32() });
const Mesh = objectComponent("Mesh", () => ({}));
const Grid = spatialIndex("Grid", { position: Position, cellSize: 1 });
declare const entity: Entity;

const world = new World();
const replica = new Replica([Position, Frozen, Match, Hit, ChildOf], {
  interpolate: [[Position.x, "step"]],
});

function read(reader: WorldReader): void {
  typeOf(reader.get(entity, Position)).is<{ x: number; y: number }>();
  typeOf(reader.tryGet(entity, Owner.player)).is<Entity | null | undefined>();
  typeOf(reader.get(Match.round)).is<number>();
  const query = reader.query(Position, optional(Owner), ChildOf(entity), not(Frozen));
  query.each((position, owner, visited) => {
    typeOf([position.x, owner?.team]).is<(number | undefined)[]>();
    typeOf(visited).is<Entity>();
    // @ts-expect-error
    position.x = 1;
  });
  typeOf([...query, ...query.sortBy(Position.x).entities()]).is<Entity[]>();
  reader.on("exit", query, (_, reason) => typeOf(reason).is<ExitReason | undefined>());
  reader.on("change", Position, (changed) => typeOf(changed).is<Entity>(), { entity });
  reader.on("add", ChildOf, (_, parent) => typeOf(parent).is<Entity>());
  reader.on("change", Match, () => {});
  reader.on("restore", () => {});
  reader.on("despawn", entity, () => {});
  reader.on("restore", () => {});
  reader.reader(Hit).each((hit) => typeOf(hit.victim).is<Entity | null>());
  // @ts-expect-error
  reader.singleton(Match).round = 2;
  // @ts-expect-error
  reader.spawn();
}
read(world);
read(replica);

replica.on("exit", replica.query(Position), (_, reason) => typeOf(reason).is<ExitReason>());
typeOf(replica.at(1.5).get(entity, Position.x)).is<number>();
replica.apply(new ArrayBuffer(0));
replica.ack().buffer satisfies ArrayBuffer;
new Replica([Position, { component: Owner, to: "owner" }]);
[world, replica, replica.at(1)] satisfies ReplicaPast[];
// @ts-expect-error
new Replica([Mesh]);
// @ts-expect-error
world.get(entity, Hit.damage);

const net = new Replicator(world, {
  components: [
    Position,
    Match,
    ChildOf,
    { component: Owner, to: { sameAs: Owner.team } },
    { component: Frozen, to: "owner" },
    { component: Hit, to: { seeing: Hit.victim } },
  ],
  owner: Owner.player,
  quantize: [
    [Position.x, 0.01],
    [Hit.damage, 1],
  ],
  interest: Grid,
});
net.connect({
  entity,
  views: [net.view({ sources: world.query(Owner), radius: 5 })],
}).paused = true;
net.encode((peer, bytes) => {
  typeOf(peer).is<Peer>();
  replica.apply(bytes.buffer satisfies ArrayBuffer);
});
// @ts-expect-error
new Replicator(world, { components: [{ component: Match, to: "owner" }] });
// @ts-expect-error
new Replicator(world, { components: [{ component: Hit, to: { owner: Hit.damage } }] });
// @ts-expect-error
new Replicator(world, { components: [], owner: Owner.team });
