import type { ParallelBody } from "../api/backend.js";
import type { Uses } from "../api/context.js";
import type { System } from "../api/schedule.js";
import type { AnySystemOptions } from "../api/system.js";
import {
  checkFunction,
  checkName,
  checkOptions,
  EcsError,
  expected,
  isDictionary,
  LABEL,
  printByLabel,
  refuseAsync,
} from "../errors/index.js";
import { type ComponentInfo, findInfo } from "../info.js";
import { Shape } from "../shape.js";
import type { Term } from "../terms.js";
import type { EventChannel } from "../types.js";
import { parallelBodyOf } from "./parallel.js";
import { PLACEMENT, type Placement, placementOf } from "./placement.js";
import { snapshotUses } from "./uses.js";

export type Callback = (...parameters: never[]) => unknown;

const BODIES = ["kernel", "each", "chunks", "run", "parallel"] as const;
const OPTIONS = ["name", "query", "events", "uses", "precision", ...PLACEMENT, ...BODIES];

export class SystemInfo {
  readonly name: string;
  readonly kind: (typeof BODIES)[number];
  /** For `parallel`, the next one stands in its place. */
  readonly body!: Callback;
  readonly parallel: Required<ParallelBody> | undefined;
  readonly shape: Shape;
  /** The event for each of which its body runs, in the place of a query. */
  readonly events: ComponentInfo | undefined;
  readonly uses: Record<string, unknown>;
  readonly placement: Placement;
  readonly singlePrecision: boolean;

  constructor(options: Record<string, unknown>) {
    checkOptions(options, "a system", OPTIONS);
    const { name, query, events, uses = {}, precision = "exact" } = options;
    checkName(name, "a system");
    this.name = name;
    const invalid = (rule: string, value: unknown) =>
      expected(`${rule} in ${this[LABEL]}`, value, "INVALID_DEFINITION");

    const bodies = BODIES.filter((kind) => options[kind] !== undefined);
    if (bodies.length !== 1) {
      const message = `${this[LABEL]} needs exactly one of ${BODIES.join(", ")}`;
      throw new EcsError("INVALID_DEFINITION", `${message}, but has ${bodies.length}`);
    }
    [this.kind] = bodies;
    if (this.kind !== "parallel") {
      checkFunction(options[this.kind], `${this.kind} in ${this[LABEL]}`);
      this.body = options[this.kind] as Callback;
      if (this.kind !== "kernel") refuseAsync(this.body, this[LABEL]);
    }

    if (events !== undefined) {
      this.events = findInfo(events);
      if (this.events?.kind !== "event") throw invalid("events must be an event", events);
      if (query !== undefined || !["kernel", "each"].includes(this.kind)) {
        const message = `${this[LABEL]} has events, so it takes kernel or each, and no query`;
        throw new EcsError("INVALID_DEFINITION", message);
      }
    }
    if (!Array.isArray(query) && (query !== undefined || (this.kind !== "run" && !this.events)))
      throw invalid("query must be a list of terms", query);
    this.shape = new Shape([...(query ?? [])]);
    if (this.kind === "chunks" || this.kind === "parallel")
      this.shape.checkChunks(`${this.kind} in ${this[LABEL]}`);
    if (!isDictionary(uses)) throw invalid("uses must be an object", uses);
    const used = snapshotUses(uses, this[LABEL]);
    if (this.kind === "parallel")
      this.parallel = parallelBodyOf(options.parallel, used, this[LABEL]);
    this.uses = uses;
    if (precision !== "exact" && precision !== "f32")
      throw invalid('precision must be "exact" or "f32"', precision);
    this.singlePrecision = precision === "f32";
    this.placement = placementOf(options, this[LABEL], isSystem);
  }

  get [LABEL](): string {
    return `system ${JSON.stringify(this.name)}`;
  }
}

printByLabel(SystemInfo);

export const isSystem = (value: unknown): value is SystemInfo => value instanceof SystemInfo;

/**
 * Defines a system. One definition serves any number of worlds.
 *
 * It takes exactly one body. The context is reused, so copy what you keep. Its `isAlive`, `has`,
 * `target`, `despawn` and `remove` take `null` and dead entities; its other calls throw for them.
 *
 * Within a phase, `before` and `after` come first, then `priority`, then the order of adding. A
 * cycle is refused at once, and an unknown name by the next step. A system that a condition skips
 * gets its changes and events when it next runs.
 *
 * What a system wrote before it failed stays, and its queued changes are applied. A condition that
 * throws does not hold.
 */
export function system<
  const Terms extends readonly Term[] = [],
  U extends Uses = Record<never, never>,
  E extends EventChannel | undefined = undefined,
>(options: AnySystemOptions<Terms, U, E>): System {
  return Object.freeze(new SystemInfo(options)) as unknown as System;
}

export function systemInfoOf(value: unknown): SystemInfo {
  if (isSystem(value)) return value;
  throw expected("expected a system, as system({ … }) returns it", value);
}
