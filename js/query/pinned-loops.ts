// A busy table gets a `chunks` loop of its own, in which its columns are constants, so that V8
// builds their addresses into the machine code. That doubles the speed of a tight loop. It does not
// reach through accessors, so `each` has none: a class of accessors for each table would, but would
// make every function that is given them megamorphic.
import { generate } from "../schema/generate.js";

/** A loop for each smaller table would crowd the processor's caches for little gain. */
export const PINNED_FROM_ROWS = 512;
/** A table earns its loop by having cost about as much as compiling one does. */
const ROWS_BEFORE_PINNING = 1_000_000;
/** One iteration counts for no more, so a table that is walked once or still grows earns none. */
const MOST_ROWS_PER_ITERATION = ROWS_BEFORE_PINNING / 8;

type Loop = (...parameters: unknown[]) => void;

/**
 * Copies of one loop, each for one busy table, in which that table's columns are constants. V8 then
 * builds their addresses and lengths into the machine code, which makes a tight loop twice as fast.
 */
export class PinnedLoops {
  readonly #byTable = new WeakMap<object, { rows: number; loop?: Loop }>();

  /** `source` is a function body that sees `scope`, and the values given to `for` as `names`. */
  constructor(
    private readonly scope: Record<string, unknown>,
    private readonly names: readonly string[],
    private readonly source: string,
  ) {}

  /** `table` must be another object whenever any of the constants is. */
  for(table: object, rows: number, ...constants: unknown[]): Loop | undefined {
    let known = this.#byTable.get(table);
    if (known === undefined) {
      known = { rows: 0 };
      this.#byTable.set(table, known);
    }
    if (known.loop !== undefined) return known.loop;
    known.rows += Math.min(rows, MOST_ROWS_PER_ITERATION);
    if (known.rows > ROWS_BEFORE_PINNING) {
      const named = Object.fromEntries(this.names.map((name, at) => [name, constants[at]]));
      known.loop = generate({ ...this.scope, ...named }, this.source);
    }
    return known.loop;
  }
}
