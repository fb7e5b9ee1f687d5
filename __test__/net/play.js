// Random play on a world, and a naive account of what each peer may see of it.
import {
  ChildOf,
  component,
  describe,
  event,
  not,
  spatialIndex,
  t,
  tag,
  tilemap,
  write,
} from "colonnade";
import { Burning, Health, Match, Owes, Owner, Position, Score, Secret, Team } from "./support.js";

const Body = component("Body", { radius: t.f32() });
const Cloak = component("Cloak", { bits: t.u8() });
const Ghost = tag("Ghost");
const Tower = tag("Tower", { storage: "sparse" });
const Plan = component("Plan", { goal: t.ref(), way: t.array(t.i16(), 3) }, { storage: "sparse" });
const Spin = component("Spin", { turn: t.f64(), pace: t.f32() });
const Mixed = component("Mixed", {
  small: t.i8(),
  large: t.u32(),
  exact: t.f64(),
  mood: t.enum(["calm", "wild"]),
  blob: t.bytes(4),
  names: t.array(t.string(6), 2),
  pair: t.tuple(t.ref(), 2),
  wave: t.buffer(t.f32(), 2),
  flag: t.bool(),
});
export const Ground = tilemap("Ground", t.i16(), { width: 40, height: 9 });
const fields = { about: t.ref(), serial: t.u32(), team: t.u8() };
export const EVENTS = ["Shout", "Whisper", "Flash", "Order"].map((name) => event(name, fields));
const [Shout, Whisper, Flash, Order] = EVENTS;

const STEP = 0.25;
export const CARRIED = [
  { component: Position },
  { component: Health },
  { component: Burning },
  { component: Mixed },
  { component: Spin },
  { component: ChildOf },
  { component: Secret, to: "owner" },
  { component: Owes, to: "owner" },
  { component: Plan, to: { sameAs: Team.id } },
  { component: Score, to: "all" },
];
export const OPTIONS = {
  components: [
    ...CARRIED,
    Match,
    Shout,
    { component: Whisper, to: { owner: Whisper.about } },
    { component: Flash, to: { seeing: Flash.about } },
    { component: Order, to: { sameAs: [Order.team, Team.id] } },
    Ground,
  ],
  owner: Owner.player,
  mask: Cloak.bits,
  quantize: [[Spin.turn, STEP]],
  interest: spatialIndex("Sight", {
    position: Position,
    radius: Body.radius,
    filter: [not(Ghost)],
    cellSize: 8,
  }),
};
export const TOWERS = { term: Tower, radii: [6, Body.radius] };

export const isRelation = (definition) => describe(definition).kind === "relation";
export const hasFields = (definition) => describe(definition).fields.length > 0;

export class Play {
  handles = [];
  /** Those that were sent since it was last emptied. */
  events = [];
  onSpawn = () => {};
  #serial = 0;

  constructor(world, random) {
    Object.assign(this, { world, random });
  }

  /** Mostly a live one. */
  someone() {
    const alive = this.handles.filter((it) => this.world.isAlive(it));
    return this.random.pick(alive) ?? this.spawn();
  }

  spawn() {
    const { world, random } = this;
    const entity = world.spawn(Body({ radius: random.below(3) }));
    if (random.chance(0.8))
      world.add(entity, Position({ x: random.below(40), y: random.below(40) }));
    this.handles.push(entity);
    this.onSpawn(entity);
    for (let i = random.below(5); i > 0; i--) world.add(entity, this.#bundle());
    return entity;
  }

  move() {
    const { world, random } = this;
    const entity = this.someone();
    const removable = [...CARRIED.map((it) => it.component), Owner, Team, Ghost, Tower, Cloak];
    const actions = [
      () => this.spawn(),
      () => world.despawn(entity),
      () => world.add(entity, this.#bundle()),
      () => world.add(entity, this.#bundle()),
      () => world.add(entity, this.#bundle()),
      () => world.add(entity, Position({ x: random.below(40) })),
      () => world.add(entity, Position({ y: random.next() * 40 })),
      () => world.remove(entity, random.pick(removable)),
      () => (random.chance(0.3) ? world.disable(entity) : world.enable(entity)),
      () =>
        world.set(Match, random.chance(0.5) ? { round: random.below(3) } : { left: random.next() }),
      () => this.#adopt(entity, this.someone()),
      () => this.#emit(random.pick(EVENTS), entity),
      () => this.#emit(random.pick(EVENTS), entity),
      () => this.#walk(),
      () => world.tilemap(Ground).set(random.below(40), random.below(9), random.below(4) - 1),
      () => random.chance(0.1) && world.compact(),
      () => random.chance(0.02) && world.clear(),
    ];
    random.pick(actions)();
  }

  /** Writes whole tables. */
  #walk() {
    const term = this.random.pick([Body, Health, Tower]);
    this.world.query(write(Position), term).each((position) => {
      position.x = (position.x + 1.25) % 40;
    });
  }

  #adopt(child, parent) {
    const { world } = this;
    if (child === parent || world.ancestors(parent, ChildOf).includes(child)) return;
    world.add(child, ChildOf(parent));
  }

  #emit(channel, about) {
    const serial = this.#serial++;
    const [{ world }, team] = [this, this.random.below(2)];
    world.emit(channel, { about, serial, team });
    const members = [...world.query(Team).includeDisabled()].filter(
      (it) => world.get(it, Team.id) === team,
    );
    this.events.push({
      channel,
      serial,
      team,
      members,
      tick: world.tick,
      facts: factsOf(world, about),
    });
  }

  #bundle() {
    const { pick, below } = this.random;
    const float = () => pick([0, -0, 1.5, -3e38, 1e-40, NaN, Infinity, -Infinity, below(99) / 7]);
    const ref = () => pick([null, this.someone()]);
    const one = (values) => Object.fromEntries([pick(Object.entries(values))]);
    return pick([
      () => Health(one({ now: pick([0, 7, -(2 ** 31), 2 ** 31 - 1]), hurt: below(2) === 1 })),
      () => pick([Burning, Burning, Ghost, Tower]),
      () => Owner({ player: ref() }),
      () => Cloak({ bits: below(4) }),
      () => Team({ id: below(2) }),
      () => Secret({ text: pick(["", "a", "ключ"]) }),
      () => Score({ points: below(300) }),
      () => Owes(this.someone(), { gold: below(3) }),
      () => Plan(one({ goal: ref(), way: [1, -300, 9].slice(below(4)) })),
      () => Spin(one({ turn: pick([float(), below(4000) / 9]), pace: float() })),
      () =>
        Mixed(
          one({
            small: below(256) - 128,
            large: pick([0, 2 ** 32 - 1, 70_000]),
            exact: float(),
            mood: pick(["calm", "wild"]),
            blob: new Uint8Array([255, 0, 3].slice(below(4))),
            names: ["é", "", "six666"].slice(1 + below(3)),
            pair: [ref(), ref()],
            wave: [float(), float()],
            flag: below(2) === 1,
          }),
        ),
    ])();
  }
}

/** What decides who may hear of an entity. Its line is itself, and then its ancestors. */
export function factsOf(world, entity) {
  const line = [entity, ...world.ancestors(entity, ChildOf)].map((it) => ({
    entity: it,
    bits: world.tryGet(it, Cloak.bits),
    isDisabled: world.isDisabled(it),
    isGhost: world.has(it, Ghost),
    place: world.tryGet(it, Position),
    size: world.get(it, Body.radius),
  }));
  const isPublic = ({ component, to = "all" }) => to === "all" && world.has(entity, component);
  const owner = world.tryGet(entity, Owner.player) ?? entity;
  return { entity, line, owner, isPublic: CARRIED.some(isPublic) };
}

/** Where a peer looks. */
export function ballsOf(world, { entity, radius, views }) {
  const reach = (source, it) => (typeof it === "number" ? it : world.get(source, it));
  const shared = views.flatMap((view) =>
    Array.from(view.sources, (it) => [it, reach(it, view.radius)]),
  );
  return [[entity, radius], ...shared]
    .map(([centre, radius]) => ({ ...world.tryGet(centre, Position), radius }))
    .filter(({ x }) => x !== undefined);
}

/** `overrides` maps entities to whether they are shown. */
const isBarred = ({ line }, overrides) =>
  line.some((it) => it.isDisabled || overrides.get(it.entity) === false);

export function isInView(facts, { peer, overrides }, balls) {
  const { line } = facts;
  const isGiven = ({ entity }) => entity === peer.entity || overrides.get(entity) === true;
  const beneath = line.some(isGiven) ? line.slice(0, line.findIndex(isGiven)) : line;
  if (
    isBarred(facts, overrides) ||
    beneath.some(({ bits = -1 }) => bits >= 0 && !(bits & peer.mask))
  )
    return false;
  const { place, size, isGhost } = beneath.find((it) => it.place) ?? {};
  const reaches = ({ x, y, radius }) =>
    (x - place.x) ** 2 + (y - place.y) ** 2 <= (radius + size) ** 2;
  return place === undefined || (!isGhost && balls.some(reaches));
}

export const owns = ({ peer, options }, { line, owner }) =>
  options.owner === ChildOf ? line.some((it) => it.entity === peer.entity) : owner === peer.entity;

function rounded(value) {
  if (!(Math.abs(value / STEP) < 2 ** 31 - 1)) return value;
  const nearest = Math.round(value / STEP);
  const isTie = nearest - value / STEP === 0.5;
  return (isTie ? nearest - Math.abs(nearest % 2) : nearest) * STEP + 0;
}

/** One entity's data by name, and each pair under its relation's name and its target. */
export function partsOf(reader, entity, definitions) {
  const parts = {};
  for (const definition of definitions) {
    const terms = isRelation(definition)
      ? Array.from(reader.targets(entity, definition), (it) => [
          `${definition} ${it}`,
          definition(it),
        ])
      : [[`${definition}`, definition]];
    for (const [key, term] of terms.filter(([, term]) => reader.has(entity, term))) {
      parts[key] = hasFields(definition) ? reader.get(entity, term) : {};
    }
  }
  return parts;
}

/** For each entity that the client may see, the parts that it may. */
export function allowed(world, client) {
  const viewer = client.peer.entity;
  const [view, balls] = [new Map(), ballsOf(world, client.peer)];
  for (const entity of world.query()) {
    const facts = factsOf(world, entity);
    if (isBarred(facts, client.overrides)) continue;
    const inView = isInView(facts, client, balls);
    const team = world.tryGet(entity, Team.id);
    const may = ({ component, to }) => {
      if (!world.has(entity, component) || (to !== "all" && !inView)) return false;
      if (to === "owner") return owns(client, facts);
      return !to?.sameAs || (team !== undefined && team === world.tryGet(viewer, Team.id));
    };
    const definitions = CARRIED.filter(may).map((it) => it.component);
    if (definitions.length === 0) continue;
    const parts = partsOf(world, entity, definitions);
    if (parts.Spin) parts.Spin.turn = rounded(parts.Spin.turn);
    view.set(entity, parts);
  }
  // Leaving out pairs can leave an entity with nothing, which is still there.
  return new Map([...view].map(([entity, parts]) => [entity, asRead(parts, (it) => view.has(it))]));
}

/** Those parts as a replica reads them, if it has the entities that `isThere`. */
export function asRead(parts, isThere) {
  const known = (ref) => (isThere(ref) ? ref : null);
  const read = {};
  for (const [key, values] of Object.entries(parts)) {
    const [name, target] = key.split(" ");
    if (target !== undefined && !isThere(Number(target))) continue;
    read[key] = { ...values };
    if (name === "Plan") read[key].goal = known(values.goal);
    if (name === "Mixed") read[key].pair = values.pair.map(known);
  }
  return read;
}
