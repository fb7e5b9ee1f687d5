import { ANY, component, event, relation, singleton, spatialIndex, t, tag, World } from "colonnade";
import { Replica } from "colonnade/client";
import { Replicator } from "colonnade/replication";
import { checksum } from "../../dist/net/client/checksum.js";
import { Health, Position } from "../support/fixtures.js";

export { Health, Position };
export const Owner = component("Owner", { player: t.ref() });
export const Team = component("Team", { id: t.u8() });
export const Secret = component("Secret", { text: t.string(32) });
export const Score = component("Score", { points: t.u32() });
export const Burning = tag("Burning");
export const Owes = relation("Owes", { fields: { gold: t.u16() } });
export const Match = singleton("Match", { round: t.u8().default(1), left: t.f32() });
export const Hit = event("Hit", { victim: t.ref(), damage: t.u16() });
export const Grid = spatialIndex("Grid", { position: Position, cellSize: 10 });

/** A world and its replicator, with a replica for each peer that `join` makes. */
export class Game {
  clients = new Map();

  constructor(options, { world = new World(), origin } = {}) {
    this.world = world;
    this.net = new Replicator(world, options, { [Symbol.for("colonnade.origin")]: origin });
    this.definitions = options.components;
  }

  join(options, replicaOptions) {
    const replica = new Replica(this.definitions, replicaOptions);
    const client = { peer: this.net.connect(options), replica, packets: [] };
    this.clients.set(client.peer, client);
    return client;
  }

  /** Keeps the packets, and delivers none. */
  encode() {
    this.net.encode((peer, bytes) => this.clients.get(peer).packets.push(bytes));
  }

  /** Delivers and acknowledges at once. */
  send() {
    this.net.encode((peer, bytes) => {
      const client = this.clients.get(peer);
      client.packets.push(bytes);
      deliver(client, bytes);
    });
  }

  tick(count = 1) {
    for (let i = 0; i < count; i++) {
      this.world.step();
      this.send();
    }
  }
}

export function deliver({ peer, replica }, bytes) {
  replica.apply(bytes);
  peer.ack(replica.ack());
}

export const MODES = [
  ["reliable", { reliable: true }],
  ["unreliable", { reliable: false }],
];

export const seen = (reader) => [...reader.query()];

export function drain(reader) {
  const events = [];
  reader.each((event) => events.push(event));
  return events;
}

export const holdsText = (packets, text) => Buffer.concat(packets).includes(text);

/** Numbers that follow from the seed. */
export function randomness(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32;
  };
  const below = (bound) => Math.floor(next() * bound);
  return { next, below, chance: (odds) => next() < odds, pick: (list) => list[below(list.length)] };
}

/** These bytes, followed by their checksum. */
export function sealed(body) {
  const bytes = new Uint8Array(body.length + 4);
  const view = new DataView(bytes.buffer);
  bytes.set(body);
  view.setUint32(body.length, checksum(view, body.length), true);
  return bytes;
}

/** What observers of these events hear, in order. */
export function listen(replica, events = ["add", "remove", "change"]) {
  const log = [];
  for (const event of events) {
    replica.on(event, ANY, (entity, definition) => log.push([event, entity, `${definition}`]));
  }
  replica.on("exit", replica.query(), (entity, reason) => log.push([reason, entity]));
  return log;
}
