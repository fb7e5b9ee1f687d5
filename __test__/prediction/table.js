// Any small game between a server and one client, with frames and ticks on clocks of their own.
import { component, event, system, t, template, World, write } from "colonnade";
import { Prediction } from "colonnade/prediction";
import { Replicator } from "colonnade/replication";
import { VirtualNetwork } from "colonnade/testing";
import { onTestFinished } from "vitest";

export const Position = component("Position", { x: t.f32(), y: t.f32() });
export const Input = component("Input", { x: t.i8(), fire: t.bool() });
export const Shot = component("Shot", { left: t.u8().default(30) });
export const Owned = component("Owned", { by: t.ref() });
export const Fired = event("Fired", { shot: t.ref(), x: t.f32() });

export const walk = system({
  name: "walk",
  query: [Input, write(Position)],
  kernel(input, p) {
    p.x += input.x;
  },
});

/** A system that calls `act(world, entity, context)` for each press. */
export const onFire = (act, options) =>
  system({
    name: "onFire",
    query: [Input],
    ...options,
    each(input, context) {
      if (input.fire) act(context.world, context.entity, context);
    },
  });

export const shoot = onFire((world, by) => {
  const { x } = world.get(by, Position);
  world.emit(Fired, { shot: world.spawn(template(Position({ x }), Shot), Owned({ by })), x });
});

export const fly = system({
  name: "fly",
  query: [write(Position), write(Shot)],
  kernel(p, shot, { despawn, entity }) {
    p.y += 1;
    if (--shot.left === 0) despawn(entity);
  },
});

export const netWith = ({ components = [], predict = [], ...rest } = {}) => ({
  components: [Position, Shot, Owned, Fired, ...components],
  owner: Owned.by,
  input: { component: Input, presses: [Input.fire] },
  predict: [Position, Shot, ...predict],
  ...rest,
});

export class Table {
  corrections = [];
  /** Of the shots in the view. */
  entered = [];
  exits = [];
  /** Of `Fired`. */
  read = [];
  cancelled = [];
  /** The seconds until the next frame. */
  frameTime = () => 1 / 60;
  #now = 0;
  #nextTick = 0.004;

  constructor(options = {}) {
    const { net = netWith(), systems = [walk, shoot, fly], serverOnly = [] } = options;
    const { tickRate = 60, every = 1, link = { latency: 0.06 }, prepare, bundles = [] } = options;
    Object.assign(this, { tickRate, every });
    this.server = new World({ tickRate, seed: 7 });
    this.client = new World({ tickRate, seed: 7, ...options.client });
    this.server.addSystems(...serverOnly, ...systems);
    this.client.addSystems(...systems);
    prepare?.(this.server);
    this.net = new Replicator(this.server, net);
    this.player = this.server.spawn(Position, ...bundles);
    this.peer = this.net.connect({ entity: this.player, ...options.peer });
    // So that the handles which the client makes up are not the server's by luck.
    for (const it of this.server.spawnMany(options.hidden ?? 3)) this.peer.hide(it);
    this.network = new VirtualNetwork({ seed: 1, ...link });
    const send = this.network.link((bytes) => this.peer.receive(bytes));
    this.game = new Prediction(this.client, options.clientNet ?? net, { send });
    this.view = this.game.view;
    this.down = this.network.link((bytes) => this.game.apply(bytes));
    this.game.on("correction", ({ field, ...rest }) =>
      this.corrections.push({ name: field.path ?? field, ...rest }),
    );
    this.game.on("cancel", Fired, (it) => this.cancelled.push(it));
    this.view.on("enter", this.view.query(Shot), (it) => this.entered.push(it));
    this.view.on("exit", this.view.query(Shot), (_, reason) => this.exits.push(reason));
    this.fired = this.game.reader(Fired);
    onTestFinished(() => {
      for (const it of [this.game, this.client, this.server]) it.dispose();
    });
  }

  /** Time passes, without a frame. */
  wait(seconds) {
    const end = this.#now + seconds;
    for (; this.#nextTick <= end; this.#nextTick += 1 / this.tickRate) {
      this.network.advance(this.#nextTick - this.#now);
      this.#now = this.#nextTick;
      this.server.step();
      if (this.server.tick % this.every === 0)
        this.net.encode((peer, bytes) => peer === this.peer && this.down(bytes));
    }
    this.network.advance(end - this.#now);
    this.#now = end;
  }

  frame(input = {}, seconds = this.frameTime()) {
    this.wait(seconds);
    this.game.update(seconds, input);
    this.fired.each((it) => this.read.push({ ...it }));
  }

  run(seconds, input = {}, afterFrame = () => {}) {
    for (const end = this.#now + seconds; this.#now < end; afterFrame()) this.frame(input);
    return this;
  }

  /** Gets in step, presses so many times on the move, and lets it all come to an end. */
  play(presses, afterFrame) {
    this.run(0.6);
    for (let count = 0; count < presses; count++) {
      this.frame({ x: 1, fire: true });
      this.run(0.11, { x: 1 }, afterFrame);
    }
    return this.run(1, {}, afterFrame);
  }

  get outcome() {
    const { corrections, entered, exits, read, cancelled } = this;
    return { corrections, shots: entered.length, exits, read: read.length, cancelled };
  }
}

/** The outcome of so many shots and events, all rightly predicted. */
export const flawless = (shots, read = shots, reason = "despawned") => ({
  corrections: [],
  shots,
  exits: Array(shots).fill(reason),
  read,
  cancelled: [],
});
