// What the run time refuses does not compile, and what is close to it does.
import {
  added,
  anyMatch,
  changed,
  type FilterLike,
  not,
  objectComponent,
  or,
  query,
  removed,
  spatialIndex,
  system,
  type Term,
  World,
  type WorldReader,
} from "colonnade";
import { typeOf } from "./same.js";
import { Frozen, Position } from "./world.js";

const world = new World();
const replica: WorldReader = world;

// @ts-expect-error a change term needs a reader
world.query(changed(Position));
// @ts-expect-error so does removed
world.query(removed(Position));
// @ts-expect-error and one that is nested
world.query(Position, not(or(Frozen, added(Position))));
// @ts-expect-error also in a derived query
world.query(Position).or(Frozen, changed(Position));
// @ts-expect-error in a replica
replica.query(changed(Position));
// @ts-expect-error in uses
query(changed(Position));
// @ts-expect-error in a condition
anyMatch(added(Position));
// @ts-expect-error and in an index's filter
spatialIndex("Grid", { position: Position, cellSize: 1, filter: [changed(Position)] });
// @ts-expect-error the query of a system with a nested change term is a reader too
system({ name: "a", query: [or(Frozen, added(Position))], run: ({ query }) => query.not(Frozen) });

world.reader(or(Frozen, changed(Position)), Position).each((p) => typeOf(p.x).is<number>());
export const count = (...terms: Term[]) => world.query(...terms).count;
export const narrowed = <Terms extends readonly Term[]>(...terms: Terms) => world.query(...terms);
export const lacking = <T extends FilterLike>(term: T) => world.query(Position, not(term)).count;
export const lackingAll = (terms: FilterLike[]) => world.query(not(...terms)).not(...terms);

// @ts-expect-error a body cannot be async
system({ name: "a", async run() {} });
// @ts-expect-error whichever it is
system({ name: "a", query: [Position], each: async () => {} });
// @ts-expect-error nor can a hook
system({ name: "a", run() {}, async onRemoved() {} });

declare function save(): Promise<void>;
system({ name: "a", run: () => void save(), onAdded: (it) => it.spawn() });
system({ name: "a", query: [Position], each: (p) => p.x > 0 && new Set().add(p.x) });
const once = system({
  name: "once",
  run({ world }) {
    world.removeSystems(once);
  },
});

const factory = (size: number) => ({ size });
// @ts-expect-error save needs load
objectComponent("Box", factory, { save: (box) => box.size });
// @ts-expect-error and load needs save
objectComponent("Box", factory, { load: () => factory(1) });
objectComponent("Box", factory, {
  save: (box) => box.size,
  load: (size) => {
    typeOf(size).is<number>();
    return factory(size);
  },
});
