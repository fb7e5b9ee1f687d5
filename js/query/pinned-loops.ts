import { generate } from "../schema/generate.js";

/** Smaller tables would not earn back the time that V8 takes to compile. */
export const PINNED_FROM_ROWS = 8192;
/** A table that is walked once, or is still growing, is not worth it either. */
const WALKS_BEFORE_PINNING = 8;

type Loop = (...parameters: unknown[]) => void;

/**
 * Copies of one loop, each for one large table, in which that table's columns are constants. V8 then
 * builds their addresses and lengths into the machine code, which makes a tight loop twice as fast.
 */
export class PinnedLoops {
  readonly #byTable = new WeakMap<object, { walks: number; loop?: Loop }>();

  /** `source` is a function body that sees `scope`, and the values given to `for` as `names`. */
  constructor(
    private readonly scope: Record<string, unknown>,
    private readonly names: readonly string[],
    private readonly source: string,
  ) {}

  /** `table` must be another object whenever any of the constants is. */
  for(table: object, ...constants: unknown[]): Loop | undefined {
    let known = this.#byTable.get(table);
    if (known === undefined) {
      known = { walks: 0 };
      this.#byTable.set(table, known);
    }
    if (known.loop === undefined && ++known.walks > WALKS_BEFORE_PINNING) {
      const named = Object.fromEntries(this.names.map((name, at) => [name, constants[at]]));
      known.loop = generate({ ...this.scope, ...named }, this.source);
    }
    return known.loop;
  }
}
