// The numbers that server and client agree on. Distances are in units, times in ticks.
export const TICK_RATE = 60;
export const TICKS_PER_PACKET = 2;
/** How far a client is told of what is around it. */
export const VIEW_RADIUS = 900;
export const MAX_PLAYERS = 256;

export const SHIP_RADIUS = 18;
export const FULL_HEALTH = 100;
export const GUN = { range: 560, damage: 20, reload: 13 };
export const ROCKET = { speed: 520, radius: 5, life: 80, reload: 75, blast: 70, damage: 40 };
export const RESPAWN_TICKS = 2.5 * TICK_RATE;
export const SHIELD_TICKS = 2 * TICK_RATE;
export const ROUND_SECONDS = 180;
