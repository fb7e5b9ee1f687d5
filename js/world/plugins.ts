import type { TrackedStorage } from "../changes/tracked-storage.js";
import type { Added, Dependency, Plugin, World } from "../schema/api/world.js";
import {
  checkName,
  checkOptions,
  EcsError,
  expected,
  failure,
  isPlainObject,
  isRecord,
  refuseAsync,
  show,
  suppressing,
} from "../schema/errors/index.js";
import type { Listener } from "../store/listeners.js";
import { CALL } from "../store/mode.js";

type AnyPlugin = Plugin<unknown>;

/** A world with all that these dependencies add, and all that they need. */
type HostOf<Dependencies> = Dependencies extends readonly [infer First, ...infer Rest]
  ? (First extends { install: (world: infer Host) => infer Adds } ? Host & Added<Adds> : unknown) &
      HostOf<Rest>
  : World;

const labelOf = (name: string) => `plugin ${JSON.stringify(name)}`;

export function pluginName(value: unknown): string {
  const name = isRecord(value) ? value.name : value;
  if (typeof name === "string") return name;
  throw expected("expected a plugin or its name", value);
}

function checkPlugin(value: unknown): asserts value is AnyPlugin {
  if (!isRecord(value)) throw expected("a plugin must be an object with name and install", value);
  const { name, dependencies = [] } = value;
  checkName(name, "a plugin");
  const invalid = (rule: string, given: unknown) =>
    expected(`${rule} in ${labelOf(name)}`, given, "INVALID_DEFINITION");
  if (!Array.isArray(dependencies)) throw invalid("dependencies must be a list", dependencies);
  for (const dependency of dependencies) pluginName(dependency);
  for (const hook of ["install", "settle", "dispose"]) {
    if (hook !== "install" && value[hook] === undefined) continue;
    if (typeof value[hook] !== "function") throw invalid(`${hook} must be a function`, value[hook]);
    refuseAsync(value[hook], `${hook} of ${labelOf(name)}`);
  }
}

/** Defines a plugin whose hooks get a world typed with what its dependencies add. */
export function plugin<Adds, const Dependencies extends readonly Dependency[] = []>(
  options: { readonly dependencies?: Dependencies } & Omit<
    Plugin<Adds, HostOf<NoInfer<Dependencies>>>,
    "dependencies"
  >,
): Plugin<Adds, HostOf<Dependencies>> {
  checkPlugin(options as unknown);
  checkOptions(options, "plugin", ["name", "dependencies", "install", "settle", "dispose"]);
  return options;
}

/** Inherited members would be lost, so a promise or an instance of a class will not do. */
function checkAdditions(world: World, name: string, additions: unknown): void {
  if (!isPlainObject(additions)) {
    const rule = `install of ${labelOf(name)} must return a plain object of new members, or nothing`;
    throw expected(rule, additions, "INVALID_DEFINITION");
  }
  const taken = Reflect.ownKeys(additions).find((key) => key in world);
  if (taken === undefined) return;
  const message = `${labelOf(name)} adds ${show(taken)}, which this world already has: rename it`;
  throw new EcsError("DUPLICATE_NAME", message);
}

/** A world's plugins. */
export class Plugins {
  /** In the order in which they finished installing, so each comes after those it needs. */
  readonly #installed = new Map<string, AnyPlugin>();
  readonly #installing = new Set<string>();
  #settling: readonly AnyPlugin[] = [];
  #isClosed = false;
  readonly #settler: Listener = {
    stepEnded: () => this.#isClosed || this.#callAll(this.#settling, "settle"),
  };

  constructor(
    private readonly world: World,
    private readonly storage: TrackedStorage,
  ) {}

  has(name: string): boolean {
    return this.#installed.has(name);
  }

  use(given: unknown): void {
    checkPlugin(given);
    this.storage.mirror.checkOpen();
    if (this.#isClosed) throw new EcsError("WORLD_DISPOSED", "a disposed world takes no plugins");
    const { name, dependencies = [] } = given;
    if (this.has(name) || this.#installing.has(name)) {
      const message = `this world already has a ${labelOf(name)}: ask hasPlugin before use`;
      throw new EcsError("DUPLICATE_NAME", message);
    }
    const missing = dependencies.map(pluginName).filter((it) => !this.has(it));
    if (missing.length > 0) {
      const message = `${labelOf(name)} needs ${missing.map(labelOf).join(" and ")}`;
      throw new EcsError("MISSING_PLUGIN", `${message}: pass that to use() first`);
    }
    this.#installing.add(name);
    try {
      this.storage.mode.during(CALL, () => this.#install(given));
    } finally {
      this.#installing.delete(name);
    }
  }

  /** The newest first. */
  dispose(): void {
    const plugins = [...this.#installed.values()].reverse();
    this.#isClosed = true;
    this.#installed.clear();
    this.#callAll(plugins, "dispose");
  }

  #install(installed: AnyPlugin): void {
    const { world } = this;
    const additions = installed.install(world) ?? {};
    try {
      checkAdditions(world, installed.name, additions);
    } catch (thrown) {
      // It has run, and nothing else would make it let go. Its own error would hide the cause.
      try {
        installed.dispose?.(world);
      } catch {}
      throw thrown;
    }
    Object.defineProperties(world, Object.getOwnPropertyDescriptors(additions));
    this.#installed.set(installed.name, installed);
    if (installed.settle === undefined) return;
    this.#settling = [...this.#settling, installed];
    this.storage.listeners.add(this.#settler);
  }

  /** One that throws stops no other. */
  #callAll(plugins: readonly AnyPlugin[], hook: "settle" | "dispose"): void {
    let error: Error | undefined;
    const outer = this.storage.mode.enter(CALL);
    for (let at = 0; at < plugins.length; at++) {
      try {
        plugins[at][hook]?.(this.world);
      } catch (thrown) {
        const who = `${hook} of ${labelOf(plugins[at].name)}`;
        error = suppressing(error, failure("PLUGIN_FAILED", who, thrown));
      }
    }
    this.storage.mode.leave(outer);
    if (error !== undefined) throw error;
  }
}
