// Under random play, rollbacks, loss, repeats and reordering, every replica comes to equal what its peer may
// see, and never holds anything else.
import { deepStrictEqual, ok } from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { ANY, ChildOf, history, indexOf, or, World } from "colonnade";
import { test } from "vitest";
import {
  allowed,
  asRead,
  ballsOf,
  CARRIED,
  EVENTS,
  Ground,
  hasFields,
  isInView,
  OPTIONS,
  owns,
  Play,
  partsOf,
  TOWERS,
} from "./play.js";
import { Burning, drain, Game, Health, Match, randomness, Secret, seen, Team } from "./support.js";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 12);
const TICKS = 50;
const DEFINITIONS = CARRIED.map((it) => it.component);

const contentsOf = (replica) =>
  new Map(seen(replica).map((entity) => [entity, partsOf(replica, entity, DEFINITIONS)]));

/** A copy of a replica that learns only from observers. */
function follow(replica) {
  const copy = new Map();
  const keyOf = (definition, target) => `${definition}${target ? ` ${target}` : ""}`;
  const store = (isNew) => (entity, definition, target) => {
    const parts = copy.get(entity) ?? {};
    const key = keyOf(definition, target);
    const term = target ? definition(target) : definition;
    const values = hasFields(definition) ? replica.get(entity, term) : {};
    ok(isNew !== key in parts && !isDeepStrictEqual(parts[key], values), `no news of ${key}`);
    copy.set(entity, Object.assign(parts, { [key]: values }));
  };
  replica.on("add", ANY, store(true));
  replica.on("change", ANY, store(false));
  replica.on("enter", replica.query(), (entity) => copy.set(entity, copy.get(entity) ?? {}));
  replica.on("remove", ANY, (entity, definition, target) => {
    ok(keyOf(definition, target) in copy.get(entity) && replica.has(entity, definition));
    delete copy.get(entity)[keyOf(definition, target)];
  });
  replica.on("exit", replica.query(), (entity) => {
    deepStrictEqual(copy.get(entity), {});
    copy.delete(entity);
  });
  return copy;
}

class Client {
  overrides = new Map();
  /** What it may see at each encode, and the one that each packet is from. */
  views = [];
  packets = [];
  acks = [];
  #viewOf = new Map();
  #applied;
  /** The serial numbers of the events that it may get, with their ticks those that it must, and those that it got. */
  addressed = new Set();
  due = new Map();
  heard = new Set();
  #balls = [];
  #wereHidden = [];
  /** What it might have at the last encode, and what has died while it might. */
  #allowed = new Set();
  #died = new Set();

  constructor(game, options, peerOptions) {
    const { peer, replica } = game.join(peerOptions, { historyTicks: 4 });
    Object.assign(this, { world: game.world, options, peer, replica, copy: follow(replica) });
    this.readers = EVENTS.map((it) => replica.reader(it));
    replica.on("exit", replica.query(), (entity, reason) => {
      ok(reason === "left" || this.#mayKnowDead(entity), `the hidden death of ${entity}`);
    });
  }

  /** Another handle of the same slot tells of the death too. */
  #mayKnowDead(entity) {
    const isLater = (it) => it !== entity && indexOf(it) === indexOf(entity);
    return this.#died.has(entity) || this.views.some((it) => [...it.entities.keys()].some(isLater));
  }

  override(entity, isShown) {
    this.peer[isShown === undefined ? "reset" : isShown ? "show" : "hide"](entity);
    if (this.overrides.get(entity) === false) this.#wereHidden.push(entity);
    if (isShown === undefined) this.overrides.delete(entity);
    else this.overrides.set(entity, isShown);
    if (isShown === false) this.#allowed.delete(entity);
  }

  /** To be called just before each encode. */
  expect(events) {
    const { world, peer } = this;
    const [entities, balls] = [allowed(world, this), ballsOf(world, peer)];
    const cells = world.tilemap(Ground).data.slice();
    this.views.push({ tick: world.tick, entities, match: world.get(Match), cells });
    for (const { channel, serial, team, members, tick, facts } of events) {
      const isOwn = facts.entity === peer.entity || owns(this, facts);
      // A peer that has been given another entity since goes by its team now.
      const inTeam = [members.includes(peer.entity), team === world.tryGet(peer.entity, Team.id)];
      const [mayBeOfTeam, isOfTeam] = [inTeam.includes(true), !inTeam.includes(false)];
      const wasHidden = facts.line.some((it) => this.#wereHidden.includes(it.entity));
      const maySee = !wasHidden && isInView(facts, this, [...balls, ...this.#balls]);
      const sees = maySee && facts.isPublic && isInView(facts, this, balls);
      if ([true, isOwn, maySee, mayBeOfTeam][EVENTS.indexOf(channel)]) this.addressed.add(serial);
      if ([true, isOwn, sees, isOfTeam][EVENTS.indexOf(channel)]) this.due.set(serial, tick);
    }
    [this.#balls, this.#wereHidden] = [balls, []];
    for (const entity of this.#allowed) if (!world.isAlive(entity)) this.#died.add(entity);
    this.#allowed = new Set(entities.keys());
  }

  sent(bytes) {
    this.packets.push(bytes);
    this.#viewOf.set(bytes, this.views.length - 1);
  }

  receive(bytes) {
    const { replica, peer } = this;
    const isApplied = replica.apply(bytes);
    if (isApplied) this.#applied = this.#viewOf.get(bytes);
    this.acks.push(replica.ack());
    const contents = contentsOf(replica);
    deepStrictEqual(this.copy, contents);
    for (const { serial } of this.readers.flatMap(drain)) {
      ok(this.addressed.has(serial) && !this.heard.has(serial), `event ${serial}`);
      this.heard.add(serial);
    }
    if (peer.maxBytes === Infinity) return this.checkEqual();
    // A budget lets entities lag, each by itself.
    for (const [entity, parts] of isApplied ? contents : []) {
      const read = (it) => asRead(it, (target) => contents.has(target));
      const wasAllowed = ({ entities }) =>
        entities.has(entity) && isDeepStrictEqual(read(entities.get(entity)), parts);
      ok(this.views.slice(0, this.#applied + 1).some(wasAllowed), `entity ${entity}`);
    }
  }

  checkEqual() {
    const { replica } = this;
    const { tick, entities, match, cells } = this.views[this.#applied];
    deepStrictEqual(contentsOf(replica), entities);
    deepStrictEqual([replica.get(Match), replica.tilemap(Ground).data], [match, cells]);
    deepStrictEqual([replica.tick, replica.entityCount], [tick, entities.size]);
  }

  /** Moves some of what is in flight, in either direction. */
  transport(random, faults) {
    const carry = (queue, arrive) => {
      const waiting = queue.splice(0);
      while (waiting.length > 0) {
        const [bytes] = waiting.splice(random.chance(faults) ? random.below(waiting.length) : 0, 1);
        if (random.chance(faults)) queue.push(bytes);
        if (!random.chance(2 * faults)) arrive(bytes);
      }
    };
    carry(this.packets, (bytes) => this.receive(bytes));
    carry(this.acks, (bytes) => this.peer.ack(bytes));
  }
}

function run(seed, options) {
  const random = randomness(seed);
  // With a limit in reach, each change is applied at once.
  const world = new World(random.pick([{}, { maxBytes: 500_000 }]));
  const config = { ...OPTIONS, owner: random.pick([OPTIONS.owner, ChildOf]) };
  const game = new Game(config, { world, origin: random.pick([0, 2 ** 32 - 9, 2 ** 53 - 999]) });
  const { net } = game;
  const play = new Play(world, random);
  for (let i = 0; i < 15; i++) play.spawn();
  const past = history(world, { ticks: 5 });
  const towers = TOWERS.radii.map((radius) =>
    net.view({ sources: world.query(TOWERS.term), radius }),
  );
  const eyes = () => ({
    entity: play.someone(),
    radius: random.pick([0, 10, 20, 99]),
    mask: random.below(4),
    views: towers.filter(() => random.chance(0.4)),
  });
  const clients = [0, 1, 2].map(() => new Client(game, config, { ...options, ...eyes() }));
  // These spawns are not run again, so one that gets an undone handle is a stranger.
  play.onSpawn = (entity) => clients.map((it) => it.override(entity, undefined));

  function rollBack() {
    const to = past.oldest + random.below(world.tick - past.oldest + 1);
    past.rollback(to);
    play.events = [];
    for (const { due } of clients)
      for (const [serial, tick] of due) if (tick >= to) due.delete(serial);
  }

  function tick(faults) {
    world.step();
    for (const client of clients) client.expect(play.events);
    play.events = [];
    net.encode((peer, bytes) => clients.find((it) => it.peer === peer).sent(bytes));
    for (const client of clients) client.transport(random, options.reliable ? 0 : faults);
  }

  const faults = random.pick([0.05, 0.2, 0.4]);
  for (let turn = 0; turn < TICKS; turn++) {
    for (let moves = random.below(12); moves > 0; moves--) play.move();
    const client = random.pick(clients);
    random.pick([
      () => client.override(play.someone(), random.pick([true, false, undefined])),
      () => client.peer.update(eyes()),
      () => Object.assign(client.peer, { paused: random.chance(0.4) }),
      () => random.chance(0.5) && rollBack(),
      () => net.teleport(play.someone()),
      () => random.chance(0.2) && client.peer.resync(),
    ])();
    tick(faults);
  }
  for (const client of clients) client.peer.paused = false;
  for (let turn = 0; turn < (options.maxBytes ? 60 : 1); turn++) tick(0);
  for (const client of clients) {
    deepStrictEqual(client.replica.tick, world.tick);
    client.checkEqual();
    const missed = [...client.due.keys()].filter((it) => !client.heard.has(it));
    if (options.reliable) deepStrictEqual(missed, []);
  }
  world.dispose();
}

test.each([
  { reliable: true },
  { reliable: false },
  { reliable: true, maxBytes: 80 },
  { reliable: false, maxBytes: 120 },
])(
  "replicas hold what their peers may see and nothing else, with %o",
  (options) => {
    for (let seed = 0; seed < RUNS; seed++) {
      try {
        run(seed, options);
      } catch (cause) {
        throw new Error(`seed ${seed} failed`, { cause });
      }
    }
  },
  0,
);

test("a few changes in large tables are all found, also across rollbacks", () => {
  const random = randomness(0);
  const game = new Game({ components: [Health, Burning, Secret] });
  const { world } = game;
  const replicas = [0, 1, 2, 3].map(() => game.join().replica);
  const all = [...world.spawnMany(600, Health), ...world.spawnMany(400, Health, Secret)];
  const past = history(world, { ticks: 3 });
  const actions = [
    (entity) => world.add(entity, Health({ now: random.below(3) })),
    (entity) => world.add(entity, Secret({ text: `${random.below(3)}` })),
    (entity) => world.add(entity, Burning),
    (entity) => world.remove(entity, random.pick([Health, Burning, Secret])),
    (entity) => world.despawn(entity),
    (entity) => world.disable(entity),
    () => all.push(world.spawn(Health)),
    () => world.removeMany(world.query(Burning), Burning) ?? world.compact(),
    () => random.chance(0.2) && past.rollback(past.oldest),
  ];
  const text = (reader, entity) =>
    `${reader.tryGet(entity, Health.now)} ${reader.has(entity, Burning)} ${reader.tryGet(entity, Secret.text)}`;
  const stateOf = (reader) =>
    new Map(Array.from(reader.query(or(Health, Burning, Secret)), (it) => [it, text(reader, it)]));
  for (let tick = 0; tick < 8 * RUNS; tick++) {
    for (let moves = random.below(6); moves > 0; moves--) {
      const entity = random.pick(all);
      if (world.isAlive(entity)) random.pick(actions)(entity);
    }
    game.tick();
    deepStrictEqual(stateOf(replicas[tick % 4]), stateOf(world));
  }
}, 0);
