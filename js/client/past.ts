// A replica between two of its recent ticks.
import type { ComponentInfo, FieldInfo } from "../schema/info.js";
import { isFloat, type Raw, type Row } from "./fields.js";
import { Scene, type Version } from "./moment.js";
import type { Present } from "./present.js";

export type Interpolation = "linear" | "angle" | "step";

const TURN = 2 * Math.PI;

function mix(from: Raw, to: Raw, share: number, isAngle: boolean): Raw {
  if (typeof from !== "number") {
    const [first, second] = [from as Raw[], to as Raw[]];
    if (first.length !== second.length) return from;
    return first.map((element, at) => mix(element, second[at], share, isAngle));
  }
  const apart = (to as number) - from;
  if (apart === 0 || !Number.isFinite(apart)) return from;
  return from + share * (isAngle ? apart - TURN * Math.round(apart / TURN) : apart);
}

/** All but floats are as in the last packet at or before its tick. */
export class Between extends Scene {
  readonly structure = 0;
  readonly revision = 0;
  readonly tick: number;
  readonly #from: number;
  readonly #to: number;

  constructor(
    private readonly present: Present,
    tick: number,
    private readonly modes: ReadonlyMap<FieldInfo, Interpolation>,
  ) {
    super();
    const { history } = present;
    this.tick = Math.min(Math.max(tick, history.at(0)?.tick ?? 0), present.tick);
    const before = history.findLastIndex((update) => update.tick <= this.tick);
    this.#from = history[before]?.tick ?? -1;
    this.#to = history.at(before + 1)?.tick ?? this.#from;
  }

  at(slot: number): Version | undefined {
    return this.#asOf(slot, this.#from);
  }

  slots(): Iterable<number> {
    return this.present.slots();
  }

  referrers(): Iterable<number> {
    return this.present.slots();
  }

  override row(version: Version, info: ComponentInfo, target: number): Row | undefined {
    const row = super.row(version, info, target);
    if (row === undefined || this.tick === this.#from) return row;
    const later = this.#asOf(version.slot, this.#to);
    if (later?.handle !== version.handle || later.jumpTick > this.#from) return row;
    const isAny = info.kind === "relation" && target === 0;
    const next = super.row(later, info, isAny ? this.firstTarget(version, info) : target);
    if (next === undefined || next === row) return row;
    const share = (this.tick - this.#from) / (this.#to - this.#from);
    return info.fields.map((field, at) => {
      const mode = isFloat(field.codec) ? this.modes.get(field) : "step";
      return mode === "step" ? row[at] : mix(row[at], next[at], share, mode === "angle");
    });
  }

  #asOf(slot: number, tick: number): Version | undefined {
    let version = this.present.at(slot);
    while (version !== undefined && version.tick > tick) version = version.previous;
    return version;
  }
}
