// A world, and what reads it: the world itself, or a replica that is sent each change.
import { ChildOf, World } from "colonnade";
import { Burning, Game, Health, Match, Owes, Position } from "../net/support.js";

function ofWorld() {
  const world = new World();
  return { world, reader: world, sync: () => world.flush() };
}

function ofReplica() {
  const game = new Game({ components: [Position, Health, Burning, Owes, ChildOf, Match] });
  const { replica } = game.join();
  game.send();
  return { world: game.world, reader: replica, sync: () => game.send() };
}

export const READERS = [
  ["a world", ofWorld],
  ["a replica", ofReplica],
];
