// The loops of a walk. Each callback gets a loop of its own, into which V8 can inline it.
import { checkedRowAccessor, rowAccessor } from "../native/accessors.js";
import { hasValueColumns, withValueColumns } from "../native/value-columns.js";
import type { Access } from "../schema/conditions.js";
import { INDEXES } from "../schema/entity.js";
import { generate } from "../schema/generate.js";
import { PINNED_FROM_ROWS, PinnedLoops } from "./pinned-loops.js";
import { withReadOnlyCheck } from "./read-only-check.js";
import type { Shape } from "./shape.js";

export interface DriverKind {
  body: "each" | "chunks";
  withContext: boolean;
  checks: boolean;
}

interface LoopKind extends DriverKind {
  /** Whether `each` must tell its callback the entity. */
  withEntity: boolean;
}

/**
 * Takes a selection, what to go over (a table, tables or rows), a callback, a context and, for `each`,
 * a walk and a range of rows.
 */
export type Loop = (...parameters: unknown[]) => void;

const lines = (accesses: readonly Access[], line: (access: Access, at: number) => string) =>
  accesses.map(line).join("\n");

/** The sources of a row's entity, of an argument's row, and of the test for an optional one. */
type Place = Record<"entity" | "row" | "absent", string>;

/** An argument of `each`, given its columns or objects in `c${at}`. */
function argumentOf(access: Access, at: number, place: Place, checks: boolean) {
  const { entity, row, absent } = place;
  let value = `new Accessor${at}(c${at}, ${row}${checks ? ", walk" : ""})`;
  if (access.info.kind === "object") {
    value = access.removed
      ? `c${at}.get(${entity})`
      : `states[${at}].objects.instances[${entity} & ${INDEXES - 1}]`;
  }
  return access.optional ? `${absent} ? null : ${value}` : value;
}

function callOf(parameters: string[], entity: string, kind: LoopKind): string {
  const { withContext, withEntity, checks } = kind;
  const last = withContext ? "context" : withEntity ? entity : [];
  return `${withContext && withEntity ? `context.entity = ${entity};` : ""}
    callback(${parameters.concat(last)}); ${checks ? "walk.checkBuffers();" : ""}`;
}

/** The counter is stored only on the way out, so the loop pays nothing for it. */
const telling = (counter: string, loop: string) =>
  `try { ${loop} } catch (thrown) { selection.stoppedAt = ${counter}; throw thrown; }`;

const columnsOf = ({ accesses }: Shape) =>
  lines(accesses, (_, at) => `const c${at} = states[${at}].columnsIn(table);`);

function eachInTable(shape: Shape, kind: LoopKind): string {
  const entity = "handles[row]";
  const given = shape.accesses.map((it, at) =>
    argumentOf(it, at, { entity, row: "row", absent: `c${at} === null` }, kind.checks),
  );
  return `return function (selection, table, callback, context, walk, start, end) {
    const { states, storage: { mirror } } = selection;
    const { handles } = mirror.table(table);
    ${columnsOf(shape)}
    let row = start;
    ${telling("row", `for (; row < end; row++) { ${callOf(given, entity, kind)} }`)}
  }`;
}

/**
 * V8 optimises a function for the work that it does itself, and this one only calls. So it idles in
 * its first calls, until V8 compiles it with the callback inside.
 */
const GROW_HOT = "if (calls < 64) for (let idle = calls++; idle < 4000; idle++);";

function chunks(shape: Shape, { withContext, checks }: DriverKind): Loop {
  const constants = shape.accesses.map((_, at) => `c${at}`);
  const columns = shape.accesses.map(({ info }, at) =>
    hasValueColumns(info) ? `withValueColumns(states[${at}].info, c${at})` : `c${at}`,
  );
  const call = `callback(${[...columns, "count", withContext ? "context" : "entities"]})`;
  const parameters = "callback, context, states, count, entities";
  const visit = checks
    ? `withReadOnlyCheck(selection, table, count, () => ${call});`
    : `const loop = count < ${PINNED_FROM_ROWS} ? undefined : pinned.for(${["view, count", ...constants]});
      if (loop === undefined) ${call}; else loop.call(null, ${parameters});`;
  const scope = { withReadOnlyCheck, withValueColumns };
  const pinnedSource = `let calls = 0; return function (${parameters}) { ${GROW_HOT} ${call}; }`;
  return generate(
    { ...scope, pinned: new PinnedLoops(scope, constants, pinnedSource) },
    `return function (selection, tables, callback, context) {
      const { states, storage: { mirror } } = selection;
      for (let at = 0; at < tables.length; at++) {
        const table = tables[at];
        const count = mirror.counts[table];
        if (count === 0) continue;
        const view = mirror.table(table);
        const entities = view.entities(count);
        ${withContext ? "context.entities = entities;" : ""}
        ${columnsOf(shape)}
        ${telling("at", visit)}
      }
    }`,
  );
}

function eachOverRows({ accesses }: Shape, kind: LoopKind): string {
  const entity = "handles[at]";
  const isInTable = ({ info, removed }: Access) => !removed && info.storage === "table";
  let stride = 2;
  const given = accesses.map((access, at) => {
    const row = `places[place + ${isInTable(access) ? 1 : stride++}]`;
    const absent = isInTable(access) ? `c${at} === null` : `${row} < 0`;
    return argumentOf(access, at, { entity, row, absent }, kind.checks);
  });
  const declare = (access: Access, at: number) => {
    if (isInTable(access)) return `let c${at} = null;`;
    const atHome = `states[${at}].columnsIn(states[${at}].home.id)`;
    return `const c${at} = ${access.removed ? "rows.lastValues" : atHome};`;
  };
  const refetch = (access: Access, at: number) =>
    isInTable(access) ? `c${at} = table < 0 ? null : states[${at}].columnsIn(table);` : "";
  const loop = `for (let place = start * ${stride}, table = -2; at < end; at++, place += ${stride}) {
    if (places[place] !== table) {
      table = places[place];
      ${lines(accesses, refetch)}
    }
    ${callOf(given, entity, kind)}
  }`;
  return `return function (selection, rows, callback, context, walk, start, end) {
    const { states } = selection;
    const { handles, places } = rows;
    ${lines(accesses, declare)}
    let at = start;
    ${telling("at", loop)}
  }`;
}

export function generateLoop(shape: Shape, kind: LoopKind): Loop {
  if (kind.body === "chunks") return chunks(shape, kind);
  const scope: Record<string, unknown> = {};
  shape.accesses.forEach((access, at) => {
    if (access.info.kind === "object") return;
    scope[`Accessor${at}`] = (kind.checks ? checkedRowAccessor : rowAccessor)(access);
  });
  return generate(scope, (shape.picksRows ? eachOverRows : eachInTable)(shape, kind));
}
