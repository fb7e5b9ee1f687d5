// Under random play, loss, repeats and reordering, every replica comes to equal what its peer may
// see, and never holds anything else.
import { deepStrictEqual, ok } from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { ANY, history, indexOf, or, World } from "colonnade";
import { test } from "vitest";
import {
  allowed,
  asRead,
  CARRIED,
  EVENTS,
  hasFields,
  isInView,
  OPTIONS,
  ownerOf,
  Play,
  partsOf,
  TOWERS,
} from "./play.js";
import { Burning, drain, Game, Health, Match, randomness, Secret, seen } from "./support.js";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 12);
const TICKS = 50;
const DEFINITIONS = CARRIED.map((it) => it.component);

const contentsOf = (replica) =>
  new Map(seen(replica).map((entity) => [entity, partsOf(replica, entity, DEFINITIONS)]));

function readable(view) {
  return new Map([...view].map(([entity, parts]) => [entity, asRead(parts, (it) => view.has(it))]));
}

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
  /** What it may see, by tick. */
  views = [];
  packets = [];
  acks = [];
  /** The serial numbers of the events that it may get, and of those that it got. */
  addressed = new Set();
  heard = new Set();
  #saw = new Set();
  /** What it might have at the last encode, and what has died while it might. */
  #allowed = new Set();
  #died = new Set();

  constructor(game, options) {
    const { peer, replica } = game.join(options, { historyTicks: 4 });
    Object.assign(this, { world: game.world, peer, replica, copy: follow(replica) });
    this.readers = EVENTS.map((it) => replica.reader(it));
    replica.on("exit", replica.query(), (entity, reason) => {
      ok(reason === "left" || this.#mayKnowDead(entity), `the hidden death of ${entity}`);
    });
  }

  /** A later handle of the same slot tells of the death too. */
  #mayKnowDead(entity) {
    const isLater = (it) => it > entity && indexOf(it) === indexOf(entity);
    return this.#died.has(entity) || this.views.some((it) => [...it.entities.keys()].some(isLater));
  }

  override(entity, isShown) {
    this.peer[isShown === undefined ? "reset" : isShown ? "show" : "hide"](entity);
    if (isShown === undefined) this.overrides.delete(entity);
    else this.overrides.set(entity, isShown);
    if (isShown === false) for (const set of [this.#saw, this.#allowed]) set.delete(entity);
  }

  /** To be called just before each encode. */
  expect(events, lastOwners) {
    const { world, peer } = this;
    const entities = allowed(world, this);
    this.views[world.tick] = { entities, match: world.get(Match) };
    const sees = new Set([...entities.keys()].filter((it) => isInView(world, this, it)));
    for (const { channel, about, serial } of events) {
      const isAlive = world.isAlive(about);
      const owner = isAlive ? ownerOf(world, about) : lastOwners.get(about);
      const rules = [
        true,
        [about, owner].includes(peer.entity),
        (isAlive ? sees : this.#saw).has(about),
      ];
      if (rules[EVENTS.indexOf(channel)]) this.addressed.add(serial);
    }
    this.#saw = sees;
    for (const entity of this.#allowed) if (!world.isAlive(entity)) this.#died.add(entity);
    this.#allowed = new Set(entities.keys());
  }

  receive(bytes) {
    const { replica, peer } = this;
    const isApplied = replica.apply(bytes);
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
      const wasAllowed = ({ entities }, tick) =>
        tick <= replica.tick &&
        entities.has(entity) &&
        isDeepStrictEqual(
          asRead(entities.get(entity), (it) => contents.has(it)),
          parts,
        );
      ok(this.views.some(wasAllowed), `entity ${entity} at tick ${replica.tick}`);
    }
  }

  checkEqual() {
    const { entities, match } = this.views[this.replica.tick];
    deepStrictEqual(contentsOf(this.replica), readable(entities));
    deepStrictEqual(this.replica.get(Match), match);
    deepStrictEqual(this.replica.entityCount, entities.size);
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
  const game = new Game(OPTIONS, { world, origin: random.pick([0, 2 ** 32 - 9, 2 ** 53 - 999]) });
  const { net } = game;
  const play = new Play(world, random);
  for (let i = 0; i < 15; i++) play.spawn();
  const towers = net.view({ sources: world.query(TOWERS.term), radius: TOWERS.radius });
  const eyes = () => ({
    entity: play.someone(),
    radius: random.pick([0, 10, 20, 99]),
    views: random.pick([[], [towers]]),
  });
  const clients = [0, 1, 2].map(() => new Client(game, { ...options, ...eyes() }));

  function tick(faults) {
    world.step();
    for (const client of clients) client.expect(play.events, play.owners);
    play.events = [];
    play.owners = new Map(
      Array.from(world.query().includeDisabled(), (it) => [it, ownerOf(world, it)]),
    );
    net.encode((peer, bytes) => clients.find((it) => it.peer === peer).packets.push(bytes));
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
      () => net.teleport(play.someone()),
      () => random.chance(0.2) && client.peer.resync(),
    ])();
    tick(faults);
  }
  for (const client of clients) client.peer.paused = false;
  for (let turn = 0; turn < (options.maxBytes ? 30 : 1); turn++) tick(0);
  for (const client of clients) {
    deepStrictEqual(client.replica.tick, world.tick);
    client.checkEqual();
    if (options.reliable) deepStrictEqual(client.heard, client.addressed);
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
  // Enough of them that pieces are made ahead.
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
