// Runs a system through a backend's body.
import { engine } from "../host/addon.js";
import { lendColumns } from "../host/memory.js";
import { fileUrlOf } from "../host/platform.js";
import { guardReadOnly } from "../query/read-only-check.js";
import type { Selection } from "../query/selection.js";
import type { BackendSystem, Chunk } from "../schema/api/backend.js";
import type { BackendBody, BackendRun } from "../schema/api/world.js";
import { checkFunction, EcsError, LABEL } from "../schema/errors/index.js";
import { withValueColumns } from "../store/value-columns.js";
import type { SystemScope } from "./context.js";
import { asScript } from "./scripts.js";
import type { Stage } from "./turns.js";

export function backendSystemOf({ system, uses }: SystemScope): BackendSystem {
  const { name, kind, body, parallel, shape } = system;
  const parameters = shape.accesses.map(({ info, writable }) => ({
    definition: info.definition,
    writable,
    fields: info.fields.map(({ name, codec }) => ({ name, cells: codec.isFlat ? codec.cells : 0 })),
  }));
  const given = uses.map(([key, used]) => [key, "value" in used ? used.value : system.uses[key]]);
  const module =
    typeof parallel?.module === "string" ? fileUrlOf(parallel.module) : parallel?.module;
  const described = { name, kind, body: parallel ? { ...parallel, module } : body, parameters };
  return { ...described, uses: Object.fromEntries(given) } as BackendSystem;
}

function chunksOf(selection: Selection, tables: readonly number[]): Chunk[] {
  const { mirror } = selection.storage;
  return tables
    .filter((table) => mirror.counts[table] > 0)
    .map((table) => {
      const count = mirror.counts[table];
      const entities = mirror.table(table).entities(count);
      engine.lend(entities);
      const columns = selection.states.map((state) => {
        lendColumns(state.columnsIn(table));
        return withValueColumns(state.info, state.columnsIn(table));
      });
      return { table, count, entities, columns } as Chunk;
    });
}

export interface StageParts {
  readonly scope: SystemScope;
  readonly selection: Selection;
  /** None if the body is the system's own. */
  readonly runDefault: Stage | undefined;
  readonly halt: (error: EcsError) => void;
}

class Run implements BackendRun {
  /** Errors that name the system already, and so are not wrapped again. */
  readonly ownErrors = new Set<unknown>();
  isOver = false;
  #isHalted = false;

  constructor(private readonly parts: StageParts) {}

  get context(): BackendRun["context"] {
    return this.parts.scope.context as never;
  }

  walk(visit: (chunks: readonly Chunk[]) => void): void {
    const { selection } = this.parts;
    const { shape, storage } = selection;
    this.#checkUnderWay();
    checkFunction(visit, "the argument of walk");
    shape.checkChunks();
    const tables = selection.tablesToIterate();
    storage.commandBuffer.hold(() => {
      for (const [at, { writable }] of shape.accesses.entries())
        if (writable) selection.openTables(at);
      const chunks = chunksOf(selection, tables);
      const guards = storage.checks
        ? chunks.map(({ table, count }) => guardReadOnly(selection, table, count))
        : [];
      let refusals: (EcsError | undefined)[];
      try {
        visit(chunks);
      } finally {
        refusals = guards.map((undo) => undo());
        if (this.#isHalted)
          for (const { table } of chunks) storage.mirror.change((it) => it.relocateTable(table));
      }
      const refusal = refusals.find((it) => it !== undefined);
      if (refusal !== undefined) throw refusal;
    });
  }

  runDefault(): void {
    this.#checkUnderWay();
    try {
      this.parts.runDefault?.(this.context.dt, this.context.tick);
    } catch (thrown) {
      this.ownErrors.add(thrown);
      throw thrown;
    }
  }

  traceWork(thread: string, start: number, duration: number): void {
    const { scope, selection } = this.parts;
    selection.storage.tracer?.work(scope.system.name, thread, start, duration);
  }

  halt(reason: string, cause?: unknown): never {
    const remedy = "its rows may be half written, so this world steps no more: dispose of it";
    const message = `${this.parts.scope.system[LABEL]} did not finish: ${reason}; ${remedy}`;
    const error = new EcsError("WORLD_HALTED", message, cause === undefined ? {} : { cause });
    this.#isHalted = true;
    this.ownErrors.add(error);
    this.parts.halt(error);
    throw error;
  }

  #checkUnderWay(): void {
    if (!this.isOver) return;
    const message = `this run of ${this.parts.scope.system[LABEL]} is over: a backend must finish before it returns`;
    throw new EcsError("NOT_ALLOWED_NOW", message);
  }
}

export function backendStage(parts: StageParts, body: BackendBody): Stage {
  let ownErrors: ReadonlySet<unknown> | undefined;
  const stage = asScript(parts.scope, () => {
    const run = new Run(parts);
    ({ ownErrors } = run);
    try {
      body.run(run);
    } finally {
      run.isOver = true;
    }
  });
  return (dt, tick) => {
    try {
      stage(dt, tick);
    } catch (thrown) {
      const { cause } = thrown as EcsError;
      throw ownErrors?.has(cause) ? cause : thrown;
    }
  };
}
