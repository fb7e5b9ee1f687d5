// What only the server knows.
import { component, not, resource, t } from "colonnade";
import { gridOf, Health, RepairKit, Wrecked } from "../shared/definitions.js";

/** `side` is the way it circles its prey: 1 or -1. */
export const Bot = component("Bot", { course: t.f32(), side: t.i8().default(1) });

export const Past = resource("Past");
export const Net = resource("Net");

export const Ships = gridOf("Ships", 250, Health, not(Wrecked));
export const Kits = gridOf("Kits", 400, RepairKit);
