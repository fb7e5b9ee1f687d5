// What a peer owns, between two ticks, with the jump of each correction spread over the next frames.
import { type Blender, mixNumbers } from "../../model/blend.js";
import type { ComponentInfo, FieldInfo } from "../../schema/info.js";
import type { Row } from "../client/fields.js";
import type { Pose, Poses } from "./poses.js";

/** Half a second leaves a third of a percent. */
const HALF_LIFE_SECONDS = 0.06;
/** From then on an error is dropped. */
const LIFE_SECONDS = 1.5;

interface Errors {
  readonly byField: Map<FieldInfo, number>;
  age: number;
}

export class Smoother {
  readonly #errors = new Map<number, Errors>();

  constructor(
    private readonly blender: Blender,
    private readonly predicted: ReadonlySet<ComponentInfo>,
  ) {}

  /** The same moment, as it was predicted before a packet and after. Those that `haveJumped` go there at once. */
  absorb(before: Poses, after: Poses, haveJumped: ReadonlySet<number>): void {
    for (const [entity, pose] of after) {
      if (haveJumped.has(entity)) this.#errors.delete(entity);
      else
        for (const info of this.predicted) {
          const [was, is] = [before.get(entity)?.get(info), pose.get(info)] as (Row | undefined)[];
          if (was && is)
            for (const it of info.fields) this.#add(entity, it, was[it.position], is[it.position]);
        }
    }
  }

  advance(seconds: number): void {
    const kept = 0.5 ** (seconds / HALF_LIFE_SECONDS);
    for (const [entity, errors] of this.#errors) {
      errors.age += seconds;
      if (errors.age > LIFE_SECONDS) this.#errors.delete(entity);
      else for (const [field, error] of errors.byField) errors.byField.set(field, error * kept);
    }
  }

  /** Entities and all but floats are as in the later tick, so that nothing waits. */
  between([earlier, later]: readonly [Poses, Poses], share: number): Poses {
    return this.#map(later, (entity, field, raw) => {
      const from = (earlier.get(entity)?.get(field.component) as Row | undefined)?.[field.position];
      const isStill = from === undefined || share >= 1 || this.blender.modeOf(field) === "step";
      return isStill ? raw : this.blender.between(field, from, raw, share);
    });
  }

  smoothed(poses: Poses): Poses {
    if (this.#errors.size === 0) return poses;
    return this.#map(poses, (entity, field, raw) => {
      const error = this.#errors.get(entity)?.byField.get(field);
      return error === undefined ? raw : (raw as number) + error;
    });
  }

  #map(
    poses: Poses,
    change: (entity: number, field: FieldInfo, raw: Row[number]) => Row[number],
  ): Poses {
    const changed = (entity: number, pose: Pose): Pose =>
      new Map(
        Array.from(pose, ([info, row]) => [
          info,
          info.kind === "relation"
            ? row
            : (row as Row).map((raw, at) => change(entity, info.fields[at], raw)),
        ]),
      );
    return new Map(Array.from(poses, ([entity, pose]) => [entity, changed(entity, pose)]));
  }

  #add(entity: number, field: FieldInfo, was: unknown, is: unknown): void {
    const mode = this.blender.modeOf(field);
    if (mode === "step" || typeof was !== "number" || typeof is !== "number" || was === is) return;
    const error = mixNumbers(is, was, 1, mode === "angle") - is;
    if (!Number.isFinite(error)) return;
    const byField = this.#errors.get(entity)?.byField ?? new Map<FieldInfo, number>();
    this.#errors.set(entity, {
      byField: byField.set(field, (byField.get(field) ?? 0) + error),
      age: 0,
    });
  }
}
