import type { RestoreOptions } from "../../schema/api/timeline.js";
import { checkOptions, expected, isRecord } from "../../schema/errors/index.js";

const isText = (value: unknown) => typeof value === "string";

/** What a restore or an import has been asked to drop and to rename. */
export class Names {
  readonly #drop: ReadonlySet<string>;
  readonly #rename: ReadonlyMap<string, string>;
  readonly #all: string[];

  /** In a rollback, a system that is absent has been removed, and what waited for it may go. */
  constructor(
    options: RestoreOptions,
    readonly isRollback = false,
    call = "restore",
  ) {
    checkOptions(options, call, ["drop", "rename"]);
    const { drop = [], rename = {} } = options;
    if (!Array.isArray(drop) || ![...drop].every(isText))
      throw expected('drop must be a list of names, such as ["Health.max"]', drop);
    const isPlain = isRecord(rename) && !(Symbol.iterator in rename);
    if (!isPlain || !Object.values(rename).every(isText))
      throw expected('rename must give new names by old ones, as in { Hp: "Health" }', rename);
    this.#drop = new Set(drop);
    this.#rename = new Map(Object.entries(rename));
    this.#all = [...drop, ...this.#rename.keys()];
  }

  /** Whether anything inside the thing with this name is dropped or renamed. */
  reachInto(name: string): boolean {
    return this.#all.some((it) => it.startsWith(`${name}.`));
  }

  /** The new name of something, or `undefined` if it is dropped. It may be given with `newPrefix`. */
  of(name: string, prefix = "", newPrefix = prefix): string | undefined {
    if (this.#drop.has(prefix + name)) return undefined;
    const renamed = this.#rename.get(prefix + name) ?? prefix + name;
    const given = [prefix, newPrefix].find((it) => renamed.startsWith(it)) ?? "";
    return renamed.slice(given.length);
  }

  ofSystem(name: string): string | undefined {
    return this.of(name, "system:");
  }
}
