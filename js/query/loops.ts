// The loops of an iteration. Each callback gets a loop of its own, into which V8 can inline it.

import { engine, host } from "../host/addon.js";
import { lendColumns } from "../host/memory.js";
import type { Access } from "../schema/conditions.js";
import { INDEXES } from "../schema/entity.js";
import { generate } from "../schema/generate.js";
import type { Shape } from "../schema/shape.js";
import { rowAccessor, safeRowAccessor } from "../store/accessors.js";
import { hasValueColumns, withValueColumns } from "../store/value-columns.js";
import { mayWantEntity } from "./callback-source.js";
import { PINNED_FROM_ROWS, PinnedLoops } from "./pinned-loops.js";
import { lentBuffers, withReadOnlyCheck } from "./read-only-check.js";
import { SafeAccessors } from "./safe-accessors.js";
import { usesOnlyFields } from "./source/accessor-use.js";
import { mayWrite } from "./source/column-use.js";

export interface DriverKind {
  body: "each" | "chunks";
  withContext: boolean;
  checks: boolean;
}

interface LoopKind extends DriverKind {
  /** Whether `each` must tell its callback the entity. */
  withEntity: boolean;
  /** For each argument, whether the callback may copy or keep its accessor. */
  needsSafe: readonly boolean[];
  /** Whether it may be given a read-only buffer that is checked afterwards. */
  lends: boolean;
}

/**
 * Takes a selection, what to go over (a table, tables or rows), a callback, a context and, for `each`,
 * a range of rows.
 */
export type Loop = (...parameters: unknown[]) => void;

const lines = (accesses: readonly Access[], line: (access: Access, at: number) => string) =>
  accesses.map(line).join("\n");

/** The sources of a row's entity, of an argument's row, and of the test for an optional one. */
type Place = Record<"entity" | "row" | "absent", string>;

/** An argument of `each`, given its columns or objects in `c${at}`. */
function argumentOf(access: Access, at: number, place: Place, { needsSafe }: LoopKind) {
  const { entity, row, absent } = place;
  let value = needsSafe[at]
    ? `Accessor${at}.at(safe${at}, ${entity}, c${at}, ${row}, serial)`
    : `new Accessor${at}(c${at}, ${row})`;
  if (access.info.kind === "object") {
    value = access.removed
      ? `c${at}.get(${entity})`
      : `states[${at}].objects.instances[${entity} & ${INDEXES - 1}]`;
  }
  return access.optional ? `${absent} ? null : ${value}` : value;
}

function callOf(parameters: string[], entity: string, kind: LoopKind): string {
  const { withContext, withEntity, lends } = kind;
  const last = withContext ? "context" : withEntity ? entity : [];
  return `${withContext && withEntity ? `context.entity = ${entity};` : ""}
    callback(${parameters.concat(last)}); ${lends ? "lent.check(lentBefore);" : ""}`;
}

/** The counter is stored only on the way out, so the loop pays nothing for it. */
const telling = (counter: string, loop: string, cleanUp = "") =>
  `try { ${loop} } catch (thrown) { selection.stoppedAt = ${counter}; ${cleanUp} throw thrown; }`;

/** The loop of an `each`, with what its safe accessors need. */
function eachLoop(counter: string, loop: string, { needsSafe, lends }: LoopKind): string {
  const safe = (at: number) =>
    `const safe${at} = SafeAccessors.of(selection.storage, states[${at}], selection.shape.accesses[${at}]);`;
  return `${needsSafe.map((needs, at) => (needs ? safe(at) : "")).join("")}
    ${needsSafe.includes(true) ? "const { serial } = selection.storage.commandBuffer;" : ""}
    ${lends ? "const lent = lentBuffers(selection.storage), lentBefore = lent.count;" : ""}
    let ${counter} = start;
    ${telling(counter, loop, lends ? "lent.forget(lentBefore);" : "")}`;
}

const columnsOf = ({ accesses }: Shape) =>
  lines(accesses, (_, at) => `const c${at} = states[${at}].columnsIn(table);`);

function eachInTable(shape: Shape, kind: LoopKind): string {
  const entity = "handles[row]";
  const given = shape.accesses.map((it, at) =>
    argumentOf(it, at, { entity, row: "row", absent: `c${at} === null` }, kind),
  );
  return `return function (selection, table, callback, context, start, end) {
    const { states, storage: { mirror } } = selection;
    const { handles } = mirror.table(table);
    ${columnsOf(shape)}
    ${eachLoop("row", `for (; row < end; row++) { ${callOf(given, entity, kind)} }`, kind)}
  }`;
}

/**
 * V8 optimises a function for the work that it does itself, and this one only calls. So it idles in
 * its first calls, until V8 compiles it with the callback inside.
 */
const GROW_HOT = "if (calls < 64) for (let idle = calls++; idle < 4000; idle++);";

function chunks(shape: Shape, { withContext, checks }: DriverKind, source: string): Loop {
  const constants = shape.accesses.map((_, at) => `c${at}`);
  const columns = shape.accesses.map(({ info }, at) =>
    hasValueColumns(info) ? `withValueColumns(states[${at}].info, c${at})` : `c${at}`,
  );
  const call = `callback(${[...columns, "count", withContext ? "context" : "entities"]})`;
  const parameters = "callback, context, states, count, entities";
  const run = `const loop = count < ${PINNED_FROM_ROWS} ? undefined : pinned.for(${["view, count", ...constants]});
    if (loop === undefined) ${call}; else loop.call(null, ${parameters});`;
  const suspects = checks ? mayWrite(source, shape.accesses.length, withContext) : undefined;
  const isGuarded =
    suspects?.entities || shape.accesses.some((it, at) => !it.writable && suspects?.columns[at]);
  const visit = isGuarded
    ? `withReadOnlyCheck(selection, table, count, suspects, () => { ${run} });`
    : run;
  const scope = { withReadOnlyCheck, withValueColumns, suspects };
  const pinnedSource = `let calls = 0; return function (${parameters}) { ${GROW_HOT} ${call}; }`;
  return generate(
    {
      ...scope,
      lend: engine.lend,
      lendColumns,
      pinned: new PinnedLoops(scope, constants, pinnedSource),
    },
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
        ${host === "wasm" ? `lend(entities); ${constants.map((it) => `lendColumns(${it});`).join("")}` : ""}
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
    return argumentOf(access, at, { entity, row, absent }, kind);
  });
  const declare = (access: Access, at: number) => {
    if (isInTable(access)) return `let c${at} = null;`;
    const atHome = `states[${at}].columnsIn(states[${at}].home.id)`;
    return `const c${at} = ${access.removed ? `rows.lastValues.get(selection.shape.accesses[${at}])` : atHome};`;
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
  return `return function (selection, rows, callback, context, start, end) {
    const { states } = selection;
    const { handles, places } = rows;
    ${lines(accesses, declare)}
    ${eachLoop("at", loop, kind)}
  }`;
}

export function generateLoop(shape: Shape, driverKind: DriverKind, source: string): Loop {
  const { body, withContext, checks } = driverKind;
  if (body === "chunks") return chunks(shape, driverKind, source);
  const { accesses } = shape;
  const needsSafe = usesOnlyFields(source, accesses, checks).map(
    (isProved, at) => !isProved && accesses[at].info.kind !== "object",
  );
  const hasReadOnlyBuffer = ({ info, writable }: Access, at: number) =>
    needsSafe[at] && !writable && info.fields.some(({ codec }) => codec.kind === "buffer");
  const kind = {
    ...driverKind,
    withEntity: mayWantEntity(source, accesses.length, withContext),
    needsSafe,
    lends: checks && accesses.some(hasReadOnlyBuffer),
  };
  const scope: Record<string, unknown> = { SafeAccessors, lentBuffers };
  accesses.forEach((access, at) => {
    if (access.info.kind === "object") return;
    scope[`Accessor${at}`] = (needsSafe[at] ? safeRowAccessor : rowAccessor)(access);
  });
  return generate(scope, (shape.picksRows ? eachOverRows : eachInTable)(shape, kind));
}
