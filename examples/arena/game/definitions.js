// What only the server knows.
import { component, not, resource, spatialIndex, t } from "colonnade";
import { Body, Health, Position, RepairKit, Wrecked } from "../shared/definitions.js";

/** What a pilot wants. Commands write it for players, and a kernel for bots. */
export const Input = component("Input", {
  moveX: t.f32(),
  moveY: t.f32(),
  isFiring: t.bool(),
  aim: t.f32(),
  seen: t.f64(),
});
export const Velocity = component("Velocity", { x: t.f32(), y: t.f32() });
/** The way out of what a ship overlaps. */
export const Push = component("Push", { x: t.f32(), y: t.f32() });
/** `side` is the way it circles its prey: 1 or -1. */
export const Bot = component("Bot", { course: t.f32(), side: t.i8().default(1) });

export const Past = resource("Past");
export const Net = resource("Net");

const index = (name, cellSize, ...filter) =>
  spatialIndex(name, { position: Position, radius: Body.radius, cellSize, filter });

export const Everything = index("Everything", 400);
export const Solids = index("Solids", 120, not(Wrecked, RepairKit));
export const Ships = index("Ships", 250, Health, not(Wrecked));
export const Kits = index("Kits", 400, RepairKit);
