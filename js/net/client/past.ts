// A replica between two of its recent ticks.
import type { Blender } from "../../model/blend.js";
import type { ComponentInfo } from "../../schema/info.js";
import type { ChangeLog } from "./change-log.js";
import type { Definitions } from "./definitions.js";
import type { Row } from "./fields.js";
import { Scene, type Version } from "./moment.js";
import type { Present } from "./present.js";

/** All but floats are as in the last packet at or before its tick. */
export class Between extends Scene {
  readonly definitions: Definitions;
  readonly changeLog: ChangeLog;
  readonly structure: number;
  readonly revision = 0;
  readonly tick: number;
  readonly #from: number;
  readonly #to: number;

  constructor(
    private readonly present: Present,
    tick: number,
    private readonly blender: Blender,
  ) {
    super();
    const { history } = present;
    this.tick = Math.min(Math.max(tick, history.at(0)?.tick ?? 0), present.tick);
    const before = history.findLastIndex((update) => update.tick <= this.tick);
    this.definitions = present.definitions;
    this.changeLog = present.changeLog;
    this.structure = history[before]?.structure ?? 0;
    this.#from = history[before]?.tick ?? -1;
    this.#to = history.at(before + 1)?.tick ?? this.#from;
  }

  at(slot: number): Version | undefined {
    return this.#asOf(slot, this.#from);
  }

  slots(): Iterable<number> {
    return this.present.slots();
  }

  referrers(target: number): Iterable<number> {
    const changed = this.changeLog.since(this.structure);
    if (changed === undefined) return this.present.slots();
    return new Set([...this.present.referrers(target), ...changed]);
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
    return info.fields.map((field, at) => this.blender.between(field, row[at], next[at], share));
  }

  #asOf(slot: number, tick: number): Version | undefined {
    let version = this.present.at(slot);
    while (version !== undefined && version.tick > tick) version = version.previous;
    return version;
  }
}
