// Random play on a world, and a naive account of what each peer may see of it.
import { ChildOf, component, describe, event, not, spatialIndex, t, tag } from "colonnade";
import { Burning, Health, Match, Owes, Owner, Position, Score, Secret, Team } from "./support.js";

const Body = component("Body", { radius: t.f32() });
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
const fields = { about: t.ref(), serial: t.u32() };
export const EVENTS = ["Shout", "Whisper", "Flash"].map((name) => event(name, fields));
const [Shout, Whisper, Flash] = EVENTS;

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
  ],
  owner: Owner.player,
  quantize: [[Spin.turn, STEP]],
  interest: spatialIndex("Sight", {
    position: Position,
    radius: Body.radius,
    filter: [not(Ghost)],
    cellSize: 8,
  }),
};
export const TOWERS = { term: Tower, radius: 6 };

export const isRelation = (definition) => describe(definition).kind === "relation";
export const hasFields = (definition) => describe(definition).fields.length > 0;

export class Play {
  handles = [];
  /** Those that were sent since it was last emptied. */
  events = [];
  /** Whom each entity names as its owner, or did when it died. */
  owners = new Map();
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
    for (let i = random.below(5); i > 0; i--) world.add(entity, this.#bundle(entity));
    return entity;
  }

  move() {
    const { world, random } = this;
    const entity = this.someone();
    const removable = [...CARRIED.map((it) => it.component), Owner, Team, Ghost, Tower];
    const actions = [
      () => this.spawn(),
      () => world.despawn(entity),
      () => world.add(entity, this.#bundle(entity)),
      () => world.add(entity, this.#bundle(entity)),
      () => world.add(entity, this.#bundle(entity)),
      () => world.add(entity, Position({ x: random.below(40) })),
      () => world.add(entity, Position({ y: random.next() * 40 })),
      () => this.#remove(entity, random.pick(removable)),
      () => (random.chance(0.3) ? world.disable(entity) : world.enable(entity)),
      () =>
        world.set(Match, random.chance(0.5) ? { round: random.below(3) } : { left: random.next() }),
      () => this.#adopt(entity, this.someone()),
      () => this.#emit(random.pick(EVENTS), entity),
      () => random.chance(0.1) && world.compact(),
      () => random.chance(0.02) && world.clear(),
    ];
    random.pick(actions)();
  }

  #remove(entity, definition) {
    this.world.remove(entity, definition);
    if (definition === Owner) this.owners.delete(entity);
  }

  #adopt(child, parent) {
    const { world } = this;
    if (child === parent || world.ancestors(parent, ChildOf).includes(child)) return;
    world.add(child, ChildOf(parent));
  }

  #emit(channel, about) {
    const serial = this.#serial++;
    this.world.emit(channel, { about, serial });
    this.events.push({ channel, about, serial });
  }

  #bundle(entity) {
    const { pick, below } = this.random;
    const float = () => pick([0, -0, 1.5, -3e38, 1e-40, NaN, Infinity, -Infinity, below(99) / 7]);
    const ref = () => pick([null, this.someone()]);
    const one = (values) => Object.fromEntries([pick(Object.entries(values))]);
    return pick([
      () => Health(one({ now: pick([0, 7, -(2 ** 31), 2 ** 31 - 1]), hurt: below(2) === 1 })),
      () => pick([Burning, Burning, Ghost, Tower]),
      () => Owner({ player: this.owners.set(entity, ref()).get(entity) }),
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

/** Whether an entity is in a peer's view. `overrides` maps entities to whether they are shown. */
export function isInView(world, { peer, overrides }, entity) {
  if (overrides.has(entity)) return overrides.get(entity);
  if (entity === peer.entity || !world.has(entity, Position)) return true;
  if (world.has(entity, Ghost)) return false;
  const here = world.get(entity, Position);
  const isNear = (centre, radius) => {
    const from = world.tryGet(centre, Position);
    const reach = radius + world.get(entity, Body.radius);
    return from !== undefined && (from.x - here.x) ** 2 + (from.y - here.y) ** 2 <= reach ** 2;
  };
  const inShared = (view) => [...view.sources].some((source) => isNear(source, view.radius));
  return isNear(peer.entity, peer.radius) || peer.views.some(inShared);
}

export const ownerOf = (world, entity) => world.tryGet(entity, Owner.player) ?? entity;

function rounded(value) {
  if (!(Math.abs(value / STEP) < 2 ** 50)) return value;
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
  const view = new Map();
  for (const entity of world.query()) {
    if (client.overrides.get(entity) === false) continue;
    const inView = isInView(world, client, entity);
    const team = world.tryGet(entity, Team.id);
    const may = ({ component, to }) => {
      if (!world.has(entity, component) || (to !== "all" && !inView)) return false;
      if (to === "owner") return ownerOf(world, entity) === viewer;
      return !to?.sameAs || (team !== undefined && team === world.tryGet(viewer, Team.id));
    };
    const definitions = CARRIED.filter(may).map((it) => it.component);
    if (definitions.length === 0) continue;
    const parts = partsOf(world, entity, definitions);
    if (parts.Spin) parts.Spin.turn = rounded(parts.Spin.turn);
    view.set(entity, parts);
  }
  return view;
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
