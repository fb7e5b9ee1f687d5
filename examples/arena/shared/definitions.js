// What a client knows of the game. It imports no addon, so it runs in a browser too.
import { component, event, singleton, t, tag } from "colonnade/schema";
import { MAX_NAME_LENGTH } from "./protocol.js";
import { ROUND_SECONDS } from "./rules.js";

export const Position = component("Position", { x: t.f32(), y: t.f32() });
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

// Timers name the tick at which they end. A countdown would be sent anew in every packet.
export const Gun = component("Gun", { readyAt: t.f64() });
export const Shield = component("Shield", { until: t.f64() });
export const Wrecked = component("Wrecked", { until: t.f64() });

/** The arena is a circle around the origin. */
export const Bounds = singleton("Bounds", { radius: t.f32() });
export const Round = singleton("Round", { secondsLeft: t.u16().default(ROUND_SECONDS) });

/** `x` and `y` are where the beam ends. */
export const Shot = event("Shot", { shooter: t.ref(), victim: t.ref(), x: t.f32(), y: t.f32() });
export const Kill = event("Kill", { killer: t.ref(), victim: t.ref() });
export const RoundOver = event("RoundOver", { winner: t.ref() });

/** What the server sends, and to whom: by default, to those who have the entity in view. */
export const REPLICATED = [
  ...[
    Position,
    Body,
    Rock,
    RepairKit,
    Aim,
    Health,
    Shield,
    Wrecked,
    Bounds,
    Round,
    Kill,
    RoundOver,
  ],
  { component: Pilot, to: "all" },
  { component: Score, to: "all" },
  // The only ship with a gun in a replica is the player's own, which is how a client finds it.
  { component: Gun, to: "owner" },
  { component: Shot, to: { seeing: Shot.shooter } },
];
