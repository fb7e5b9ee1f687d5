// Shared with clients, so it loads no addon.
import { component, event, t } from "colonnade/schema";

export const Position = component("Position", { x: t.f32(), y: t.f32() });
export const Purse = component("Purse", { gold: t.u32() });
export const Note = component("Note", { text: t.string(60_000) });
export const Paid = event("Paid", { amount: t.u32() });
export const shared = [Position, Purse, Note, Paid];
