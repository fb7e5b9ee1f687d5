// A replica between two of its recent ticks.
import type { Blender } from "../../model/blend.js";
import type { ChangeLog } from "./change-log.js";
import type { Definitions } from "./definitions.js";
import type { Present } from "./present.js";
import { Scene } from "./scene.js";
import {
  END,
  GENERATION,
  JUMPS,
  NONE,
  PREVIOUS,
  SEQUENCE,
  START,
  type Version,
} from "./versions.js";

/** All but floats are as in the last packet at or before its tick. */
export class Between extends Scene {
  readonly definitions: Definitions;
  readonly blender: Blender;
  readonly changeLog: ChangeLog;
  readonly structure: number;
  readonly revision = 0;
  readonly tick: number;
  /** That packet's, and the tick in two parts. The integers are cut to 32 bits. */
  readonly #sequence: number;
  readonly #whole: number;
  readonly #fraction: number;

  constructor(
    private readonly present: Present,
    tick: number,
  ) {
    super(present.versions);
    ({ definitions: this.definitions, blender: this.blender, changeLog: this.changeLog } = present);
    this.tick = Math.min(Math.max(tick, present.history.oldestTick), present.tick);
    const before = present.history.asOf(this.tick);
    this.structure = before?.structure ?? 0;
    this.#sequence = (before?.sequence ?? 0) | 0;
    this.#whole = Math.floor(this.tick) | 0;
    this.#fraction = this.tick - Math.floor(this.tick);
  }

  at(slot: number): Version {
    const { cells } = this.versions;
    let version = this.present.at(slot);
    let later = NONE;
    while (version !== NONE && ((cells[version + SEQUENCE] - this.#sequence) | 0) > 0) {
      const previous = cells[version + PREVIOUS];
      if (previous < NONE) break;
      // Of several packets in one tick, the last counts.
      if (later === NONE || cells[later + END] !== cells[version + END]) later = version;
      version = previous;
    }
    this.later = later !== NONE && this.#blends(cells, version, later) ? later : NONE;
    return version;
  }

  slots(): Iterable<number> {
    return this.present.slots();
  }

  referrers(target: number): Iterable<number> {
    const changed = this.changeLog.since(this.structure);
    if (changed === undefined) return this.present.slots();
    return new Set([...this.present.referrers(target), ...changed]);
  }

  #blends(cells: Int32Array, version: Version, later: Version): boolean {
    if (cells[later + GENERATION] !== cells[version + GENERATION]) return false;
    if (cells[later + JUMPS] !== cells[version + JUMPS]) return false;
    const passed = ((this.#whole - cells[later + START]) | 0) + this.#fraction;
    const length = (cells[later + END] - cells[later + START]) | 0;
    this.share[0] = passed / length;
    return passed > 0 && passed < length;
  }
}
