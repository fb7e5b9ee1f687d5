import type { TrackedStorage } from "../changes/tracked-storage.js";
import { LiveWalkable } from "../query/query.js";
import type { World } from "../schema/api/world.js";
import { Access, Condition, Modifier } from "../schema/conditions.js";
import { EcsError, LABEL } from "../schema/errors/index.js";
import { type ComponentInfo, FieldInfo, findInfo, Packed } from "../schema/info.js";
import { SpatialInfo } from "../schema/spatial.js";
import type { SystemInfo } from "../schema/system/system.js";
import type { Used } from "../schema/system/uses.js";
import type { Stage } from "./turns.js";

type Declarable = ComponentInfo | SpatialInfo;
type Touch = readonly [info: Declarable, writes: boolean];
type Method = (...parameters: unknown[]) => unknown;

/** The calls that write what they name, and how many of their arguments come before the value. */
const WRITING = {
  set: 2,
  replace: 2,
  scatter: 2,
  markChanged: 2,
  singleton: 1,
  tilemap: 1,
  emit: 1,
};
/** The calls that need only a mention of what they name. A `write` term among it needs more. */
const MENTIONING =
  `spawn spawnMany add addMany insert remove removeMany despawnMany take keep has get tryGet
  cursor accessor gather query reader on target targets sources ancestors descendants root backrefs
  resource hasResource removeResource spatial`.split(/\s+/);

/** The definitions that a term or an argument names. */
function touchesOf(value: unknown, writes: boolean): Touch[] {
  if (value instanceof Access) return [[value.info, value.writable]];
  if (value instanceof SpatialInfo) return [[value, false]];
  if (value instanceof FieldInfo) return [[value.component, writes]];
  if (value instanceof Packed) return value.components.map((info) => [info, writes]);
  if (value instanceof Condition)
    return value.leaves().flatMap((leaf): Touch[] => ("info" in leaf ? [[leaf.info, false]] : []));
  if (value instanceof Modifier) {
    const info = value.sets.sort?.field.component ?? value.sets.hierarchy?.info;
    return info === undefined ? [] : [[info, false]];
  }
  if (value instanceof LiveWalkable)
    return touchesOfTerms(LiveWalkable.selectionOf(value).shape.terms);
  const info = findInfo(value);
  return info === undefined ? [] : [[info, writes]];
}

const touchesOfTerms = (terms: readonly unknown[]) => terms.flatMap((it) => touchesOf(it, false));

function touchesOfUsed(used: Used): Touch[] {
  if (used.kind === "query") return touchesOfTerms(used.terms);
  if (used.kind === "template") return touchesOf(used.parts, false);
  if (used.kind === "spatial") return [[used.index, false]];
  if (used.kind === "accumulator") return [[used.field.component, false]];
  if (!("info" in used)) return [];
  return [[used.info, "writable" in used ? used.writable : used.kind === "event"]];
}

/** The same for one that has been made again. */
const keyOf = (info: Declarable) => (info instanceof SpatialInfo ? info.key : info.id);

/** A strict system that is running. */
interface Confined {
  readonly system: SystemInfo;
  /** Whether each definition may be written. */
  readonly declared: ReadonlyMap<number | string, boolean>;
  /** How deeply runs were nested. A system that it runs answers for itself. */
  readonly depth: number;
}

/**
 * Holds strict systems to what they declare. The first one, with checks on, gives its world guarded
 * methods, so a world reached by closure is covered, and any other world pays nothing.
 */
export class Strictness {
  #confined: Confined | undefined;
  #isGuarding = false;

  constructor(private readonly storage: TrackedStorage) {}

  confine(world: World, system: SystemInfo, uses: readonly [string, Used][], stage: Stage): Stage {
    if (!this.storage.checks || !system.placement.strict) return stage;
    if (!this.#isGuarding) this.#guardWorld(world);
    const touches = [
      ...touchesOfTerms([...system.shape.terms, system.events?.definition]),
      ...uses.flatMap(([, it]) => touchesOfUsed(it)),
    ];
    const ordered = [...touches, ...touches.filter(([, writes]) => writes)];
    const declared = new Map(ordered.map(([info, writes]) => [keyOf(info), writes]));
    return (dt, tick) => {
      const depth = this.storage.mode.systemDepth;
      this.#within({ system, declared, depth }, () => stage(dt, tick));
    };
  }

  /** What an observer touches is not the doing of the system that set it off. */
  exempt<Observer>(observer: Observer): Observer {
    if (!this.storage.checks || typeof observer !== "function") return observer;
    return new Proxy(observer, {
      apply: (target, self, given) =>
        this.#within(undefined, () => Reflect.apply(target, self, given)),
    });
  }

  #within(confined: Confined | undefined, action: () => unknown): unknown {
    const outer = this.#confined;
    this.#confined = confined;
    try {
      return action();
    } finally {
      this.#confined = outer;
    }
  }

  #guardWorld(world: World): void {
    this.#isGuarding = true;
    const methods = world as unknown as Record<string, Method>;
    const guard = (call: string, writes: boolean, naming?: number) => {
      const value = this.#guarded(methods[call].bind(world), call, writes, naming);
      Object.defineProperty(world, call, { value, writable: true, configurable: true });
    };
    for (const call of MENTIONING) guard(call, false);
    for (const [call, naming] of Object.entries(WRITING)) guard(call, true, naming);
    guard("setResource", false, 1);
  }

  #guarded(method: Method, call: string, writes: boolean, naming: number | undefined): Method {
    return (...given) => {
      const confined = this.#confined;
      if (confined?.depth === this.storage.mode.systemDepth) {
        for (const touch of given.slice(0, naming).flatMap((it) => touchesOf(it, writes)))
          checkDeclared(confined, touch, call);
      }
      return method(...given);
    };
  }
}

function checkDeclared({ system, declared }: Confined, [info, writes]: Touch, call: string): void {
  const mayWrite = declared.get(keyOf(info));
  if (mayWrite === true || (mayWrite === false && !writes)) return;
  const isIndex = info instanceof SpatialInfo;
  if (!isIndex && info.traits.hidden) return;
  const term = writes && !isIndex && info.kind !== "event" ? `write(${info.name})` : info.name;
  const what = `${call}() ${writes ? "writes" : "touches"} ${info.name}`;
  const message = `${system[LABEL]} is strict, and ${what}: declare ${term} in its query or uses`;
  throw new EcsError("UNDECLARED_ACCESS", message);
}
