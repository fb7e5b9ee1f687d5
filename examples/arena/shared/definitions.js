// What server and client both know of the game.
import { component, event, not, singleton, spatialIndex, t, tag } from "colonnade/schema";
import { MAX_NAME_LENGTH } from "./names.js";
import { ROUND_SECONDS } from "./rules.js";

export const Position = component("Position", { x: t.f32(), y: t.f32() });
export const Velocity = component("Velocity", { x: t.f32(), y: t.f32() });
/** The way out of what a ship overlaps. */
export const Push = component("Push", { x: t.f32(), y: t.f32() });
export const Body = component("Body", { radius: t.f32() });
export const Rock = tag("Rock");
export const RepairKit = tag("RepairKit");

export const Pilot = component("Pilot", {
  name: t.string(4 * MAX_NAME_LENGTH),
  hue: t.u16(),
  isBot: t.bool(),
});
export const Score = component("Score", { kills: t.u16(), deaths: t.u16() });
export const Aim = component("Aim", { angle: t.f32() });
export const Health = component("Health", { now: t.u8() });
/** It matches no peer's mask, so a ship is sent only to those that it is shown to. */
export const Fog = component("Fog", { mask: t.u8() });

/** What a pilot wants. The replicator writes it for players, and a kernel for bots. */
export const Input = component("Input", {
  moveX: t.f32(),
  moveY: t.f32(),
  aim: t.f32(),
  isFiring: t.bool(),
  // A click can be over before the next tick.
  clicks: t.bool(),
  launches: t.bool(),
});

// Timers name the tick at which they end. A countdown would be sent anew in every packet.
export const Gun = component("Gun", { readyAt: t.f64(), rocketAt: t.f64() });
export const Rocket = component("Rocket", { by: t.ref(), until: t.f64() });
export const Shield = component("Shield", { until: t.f64() });
export const Wrecked = component("Wrecked", { until: t.f64() });

/** The arena is a circle around the origin. */
export const Bounds = singleton("Bounds", { radius: t.f32() });
export const Round = singleton("Round", { secondsLeft: t.u16().default(ROUND_SECONDS) });

export const Shot = event("Shot", { shooter: t.ref(), angle: t.f32() });
export const Blast = event("Blast", { rocket: t.ref(), by: t.ref(), x: t.f32(), y: t.f32() });
export const Hit = event("Hit", { victim: t.ref() });
export const Kill = event("Kill", { killer: t.ref(), victim: t.ref() });
/** A draw has no winner. */
export const RoundOver = event("RoundOver", { winner: t.ref() });

export const gridOf = (name, cellSize, ...filter) =>
  spatialIndex(name, { position: Position, radius: Body.radius, cellSize, filter });
export const Solids = gridOf("Solids", 120, not(Wrecked, RepairKit, Rocket));
export const Rocks = gridOf("Rocks", 250, Rock);

/** What the server sends, and to whom: by default, to those who have the entity in view. */
export const NET = {
  components: [
    ...[Position, Body, Rock, RepairKit, Aim, Health, Shield, Wrecked, Rocket, Bounds, Round],
    ...[Pilot, Score].map((component) => ({ component, to: "all" })),
    ...[Gun, Velocity, Push].map((component) => ({ component, to: "owner" })),
    { component: Shot, to: { seeing: Shot.shooter } },
    { component: Blast, to: { seeing: Blast.rocket } },
    { component: Hit, to: { seeing: Hit.victim } },
    Kill,
    RoundOver,
  ],
  owner: Rocket.by,
  interest: gridOf("Everything", 400),
  mask: Fog.mask,
  quantize: [
    ...[Position.x, Position.y, Blast.x, Blast.y].map((field) => [field, 1 / 8]),
    ...[Aim.angle, Shot.angle].map((field) => [field, 1 / 128]),
  ],
  input: {
    component: Input,
    ranges: [
      [Input.moveX, -1, 1],
      [Input.moveY, -1, 1],
      [Input.aim, -Math.PI, Math.PI],
    ],
    presses: [Input.clicks, Input.launches],
  },
  predict: [Position, Velocity, Aim, Gun, Rocket],
};
