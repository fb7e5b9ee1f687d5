// Two worlds that differ only in what a peer may not know send it the same bytes.
import { deepStrictEqual, ok } from "node:assert/strict";
import { ChildOf, component, event, history, t, tag } from "colonnade";
import { afterEach, test, vi } from "vitest";
import {
  Burning,
  Game,
  Grid,
  Health,
  Hit,
  Owes,
  Owner,
  Position,
  randomness,
  Secret,
  Team,
} from "./support.js";

const RUNS = Number(process.env.PROPERTY_RUNS ?? 10);
const Cloak = component("Cloak", { bits: t.u8() });
const Aim = component("Aim", { at: t.ref(), others: t.array(t.ref(), 2) });
const Orders = component("Orders", { step: t.f32() });
const [Thought, Plot] = [tag("Thought"), event("Plot", { of: t.ref(), team: t.u8() })];
const Notice = event("Notice", { of: t.ref() });
const OPTIONS = {
  components: [
    ...[Position, Health, Burning, Aim, Owes, ChildOf],
    { component: Secret, to: "owner" },
    { component: Orders, to: { sameAs: Team.id } },
    { component: Hit, to: { seeing: Hit.victim } },
    { component: Notice, to: { owner: Notice.of } },
    { component: Plot, to: { sameAs: [Plot.team, Team.id] } },
  ],
  owner: Owner.player,
  mask: Cloak.bits,
  interest: Grid,
  quantize: [[Position.x, 0.01]],
};

afterEach(() => vi.restoreAllMocks());

function packetsOf(seed, secretSeed, options) {
  const [open, secret] = [randomness(seed), randomness(secretSeed)];
  const game = new Game(OPTIONS);
  const { world, net } = game;
  const near = (...more) => world.spawn(Position({ x: open.below(9) }), Health, ...more);
  const viewer = near(Team({ id: 1 }));
  const [hidden, masked, disabled] = [near(), near(Cloak({ bits: 2 })), near()];
  const far = world.spawn(Position({ x: 500 }), Health);
  const known = Array.from({ length: open.pick([12, 90]) }, () => near(Team({ id: 2 })));
  const children = [hidden, masked, disabled].map((it) => near(ChildOf(it)));
  const belongings = [hidden, masked, far, children[0]].map((it) =>
    world.spawn(Health, ChildOf(it)),
  );
  const unknown = [hidden, masked, disabled, far, ...children, ...belongings];
  world.disable(disabled);
  const client = game.join({ ...options, entity: viewer, radius: 50, margin: 5, mask: 1 });
  client.peer.hide(hidden);
  const past = history(world, { ticks: 3 });
  const alive = (list) => list.filter((it) => world.isAlive(it));

  const openMoves = [
    (it) => world.set(it, Position.x, open.below(80)),
    (it) => world.set(it, Health.now, open.below(100)),
    (it) => world.add(it, Burning, Owes(open.pick(alive(known)), { gold: open.below(9) })),
    (it) => world.emit(Hit, { victim: it }),
    (it) => net.teleport(it),
    (it) => world.add(it, Aim),
    (it) => open.chance(0.1) && alive(known).length > 4 && world.despawn(it),
    () => Object.assign(client.peer, { paused: open.chance(0.3) }),
  ];
  const secretMoves = [
    (it) => world.add(it, Health({ now: secret.below(1e6) }), Aim({ at: secret.pick(known) })),
    (it) => world.has(it, Position) && world.set(it, Position.y, secret.next()),
    (it) => world.remove(it, secret.pick([Health, Aim])),
    (it) => world.emit(Hit, { victim: it }) ?? world.emit(Notice, { of: it }),
    (it) => net.teleport(it),
    (it) => secret.chance(0.1) && world.despawn(it),
    (it, other) => world.add(other, Owes(it, { gold: secret.below(999) })),
    (it, other) => world.remove(other, Owes(it)),
    (it, other) => world.has(other, Aim) && world.set(other, Aim.at, secret.pick([it, null])),
    (_, other) => world.add(other, Secret({ text: "x".repeat(secret.below(9)) })),
    (_, other) => world.add(other, Orders({ step: secret.next() }), Thought),
    (_, other) => world.remove(other, secret.pick([Secret, Orders, Thought])),
    (_, other) => world.emit(Plot, { of: other, team: 2 }) ?? world.emit(Notice, { of: other }),
  ];
  for (let turn = 0; turn < 40; turn++) {
    for (const it of open.chance(0.7) ? alive(known) : [])
      world.set(it, Position.y, open.below(30));
    for (let moves = open.below(8); moves > 0; moves--)
      open.pick(openMoves)(open.pick(alive(known)));
    for (let moves = secret.below(8); moves > 0 && alive(unknown).length > 0; moves--)
      secret.pick(secretMoves)(secret.pick(alive(unknown)), secret.pick(alive(known)));
    world.step();
    if (open.chance(0.1)) past.rollback(past.oldest);
    if (options.reliable || open.chance(0.7)) game.send();
    else game.encode();
  }
  const hash = world.hash();
  world.dispose();
  return { hash, packets: client.packets };
}

test.each([
  { reliable: true },
  { reliable: false },
  { reliable: true, maxBytes: 64 },
  { reliable: false, maxBytes: 64 },
])(
  "what a peer may not know leaves no trace in its packets, with %o",
  (options) => {
    vi.spyOn(crypto, "getRandomValues").mockImplementation((array) => array.fill(7));
    for (let seed = 0; seed < RUNS; seed++) {
      const [first, second] = [1000, 2000].map((it) => packetsOf(seed, it + seed, options));
      ok(first.hash !== second.hash && first.packets.length > 5);
      deepStrictEqual(first.packets, second.packets, `seed ${seed}`);
    }
  },
  0,
);
