// The vocabulary in which a workload lists who takes part, and what Colonnade aims for.

const ECS_PEERS = {
  bitecs: "bitecs",
  piecs: "piecs",
  oecs: "@oasys/oecs",
  koota: "koota",
  woven: "@woven-ecs/core",
  arancini: "arancini",
};

/** Each peer's adapter in libraries/, and its npm package. */
export const PEERS = { ...ECS_PEERS, colyseus: "@colyseus/schema" };

export const LIBRARIES = ["colonnade", ...Object.keys(PEERS), "javascript", "rust"];

/**
 * One process of a workload.
 *
 * @typedef {object} Entrant
 * @property {string} library
 * @property {string} [variant] Tells apart the entrants of one library.
 * @property {string} [group] Entrants of a group do the same work, and run interleaved.
 * @property {number} [size] Replaces the workload's size.
 * @property {object} [options] Passed to the adapter's `createWorld`, and to `prepare`.
 * @property {"time" | "bytes"} [measures] Time by default.
 * @property {boolean} [perItem] Divides the figure by the size.
 * @property {number} [tolerance] How far the checksum may differ, relatively. None by default.
 * @property {object} [target] From `speedOf`, `timeWithin`, `bytesWithin` or `atMost`.
 * @property {object} [targetInPage] Likewise, for Chromium.
 */

/** @returns {Entrant} */
export const colonnade = (variant, details) => ({ library: "colonnade", variant, ...details });

/** Those named, or all that are an ECS. @returns {Entrant[]} */
export const peers = (...names) =>
  (names.length > 0 ? names : Object.keys(ECS_PEERS)).map((library) => ({ library }));

export const inGroup = (group, details, entrants) =>
  entrants.map((entrant) => ({ group, ...details, ...entrant }));

/** Single precision rounds each intermediate result, so its checksum is only close. */
export const colonnadeF32 = (variant, { options, ...details } = {}) =>
  colonnade(variant, { options: { ...options, precision: "f32" }, tolerance: 1e-6, ...details });

/** An entrant has one thread, as a peer has. This adds its twin on two, whose target is `factor`. */
export const onOneThreadAndTwo = (entrant, factor) => [
  entrant,
  {
    ...entrant,
    variant: [entrant.variant, "2 threads"].filter(Boolean).join(", "),
    options: { ...entrant.options, threads: 2 },
    target: entrant.target && { ...entrant.target, limit: factor },
  },
];

export const labelOf = ({ library, variant }) => (variant ? `${library}, ${variant}` : library);

export const FASTEST_PEER = "the fastest peer";

/** At least `factor` times the speed of a rival, named by its label. No factor, no verdict. */
export const speedOf = (rival, factor) => ({ kind: "speed", rival, limit: factor });

/** At most `factor` times the time of a rival. */
export const timeWithin = (rival, factor) => ({ kind: "time", rival, limit: factor });

/** At most `factor` times the bytes of a rival. */
export const bytesWithin = (rival, factor) => ({ kind: "bytes", rival, limit: factor });

/** At most this many nanoseconds or bytes. */
export const atMost = (limit) => ({ kind: "absolute", limit });
