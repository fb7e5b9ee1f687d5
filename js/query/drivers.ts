// The loops of a walk. Each callback gets a loop of its own, into which V8 can inline it.
import { checkedRowAccessor, rowAccessor } from "../native/accessors.js";
import { hasValueColumns, withValueColumns } from "../native/value-columns.js";
import type { Access } from "../schema/conditions.js";
import { INDEXES } from "../schema/entity.js";
import { generate } from "../schema/generate.js";
import { PINNED_FROM_ROWS, PinnedLoops } from "./pinned-loops.js";
import { CheckedWalk, withReadOnlyCheck } from "./read-only-check.js";
import type { Selection } from "./selection.js";
import type { Shape } from "./shape.js";

export type Callback = (...parameters: never[]) => unknown;
/** With a context, the callback's last argument is that, and the entity or entities are set on it. */
export type Driver = (selection: Selection, callback: Callback, context?: object) => void;

export interface DriverKind {
  body: "each" | "chunks";
  withContext: boolean;
  checks: boolean;
}

/** The parts of a driver's source. They see `selection`, `states`, `mirror`, `callback` and `walk`. */
interface Loop {
  /**
   * The function around the callback, called as `helper[0].call`. V8 cannot see through that, so it
   * inlines nothing else there and has its whole budget for the callback and its accessors.
   */
  helper?: string;
  /** What calls the callback for a large table: the names of its constants, and its source. */
  pinned?: [string[], string];
  /** Runs before the walk begins, and `leave` after it. */
  enter: string;
  body: string;
  leave?: string;
}

const lines = (accesses: readonly Access[], line: (access: Access, at: number) => string) =>
  accesses.map(line).join("\n");

/** An argument of `each`, given its columns or objects in `c${at}`. `absent` tests an optional one. */
function argumentOf(access: Access, at: number, row: string, absent: string, checks: boolean) {
  let value = `new Accessor${at}(c${at}, ${row}${checks ? ", walk" : ""})`;
  if (access.info.kind === "object") {
    value = access.removed
      ? `c${at}.get(entity)`
      : `states[${at}].objects.instances[entity & ${INDEXES - 1}]`;
  }
  return access.optional ? `${absent} ? null : ${value}` : value;
}

function callOf(parameters: string[], { withContext, checks }: DriverKind): string {
  const call = `callback(${[...parameters, withContext ? "context" : "entity"]}); ${checks ? "walk.checkBuffers();" : ""}`;
  return withContext ? `context.entity = entity; ${call}` : call;
}

function overTables({ accesses }: Shape, visit: string): Loop {
  return {
    enter: "const tables = selection.tablesToWalk();",
    body: `${lines(accesses, (it, at) => (it.writable ? `selection.openTables(${at});` : ""))}
      for (let at = 0; at < tables.length; at++) {
        const table = tables[at];
        const count = mirror.counts[table];
        if (count === 0) continue;
        const view = mirror.table(table);
        ${lines(accesses, (_, at) => `const c${at} = states[${at}].columnsIn(table);`)}
        ${visit}
      }`,
  };
}

function eachOverTables(shape: Shape, kind: DriverKind): Loop {
  const { accesses } = shape;
  const rest = ["callback, context, walk, states, count", ...accesses.map((_, at) => `c${at}`)];
  const given = accesses.map((it, at) => argumentOf(it, at, "row", `c${at} === null`, kind.checks));
  return {
    ...overTables(shape, `helper[0].call(null, view.handles, ${rest});`),
    helper: `function (handles, ${rest}) {
      for (let row = 0; row < count; row++) {
        const entity = handles[row];
        ${callOf(given, kind)}
      }
    }`,
  };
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
    : `const loop = count < ${PINNED_FROM_ROWS} ? undefined : pinned.for(${["view", ...constants]});
      if (loop === undefined) ${call}; else loop.call(null, ${parameters});`;
  const prepare = `const entities = view.entities(count); ${withContext ? "context.entities = entities;" : ""}`;
  return {
    ...overTables(shape, prepare + visit),
    pinned: [constants, `let calls = 0; return function (${parameters}) { ${GROW_HOT} ${call}; }`],
  };
}

function eachOverRows({ accesses }: Shape, kind: DriverKind): Loop {
  const isInTable = ({ info, removed }: Access) => !removed && info.storage === "table";
  let stride = 2;
  const given = accesses.map((access, at) => {
    const row = `places[place + ${isInTable(access) ? 1 : stride++}]`;
    return argumentOf(
      access,
      at,
      row,
      isInTable(access) ? `c${at} === null` : `${row} < 0`,
      kind.checks,
    );
  });
  const declare = (access: Access, at: number) => {
    if (isInTable(access)) return `let c${at} = null;`;
    const atHome = `states[${at}].columnsIn(states[${at}].home.id)`;
    return `const c${at} = ${access.removed ? "rows.lastValues" : atHome};`;
  };
  const refetch = (access: Access, at: number) =>
    isInTable(access) ? `c${at} = table < 0 ? null : states[${at}].columnsIn(table);` : "";
  return {
    helper: `function (callback, context, walk, states, rows) {
      const { count, handles, places } = rows;
      ${lines(accesses, declare)}
      for (let at = 0, place = 0, table = -2; at < count; at++, place += ${stride}) {
        if (places[place] !== table) {
          table = places[place];
          ${lines(accesses, refetch)}
        }
        const entity = handles[at];
        ${callOf(given, kind)}
      }
    }`,
    enter: "const rows = selection.rows(true); rows.walks++;",
    body: `${lines(accesses, (it, at) => (it.writable ? `selection.openRows(${at}, rows);` : ""))}
      if (rows.count > 0) helper[0].call(null, callback, context, walk, states, rows);`,
    leave: "rows.walks--;",
  };
}

function generateDriver(shape: Shape, kind: DriverKind): Driver {
  const scope: Record<string, unknown> = { CheckedWalk, withReadOnlyCheck, withValueColumns };
  shape.accesses.forEach((access, at) => {
    if (kind.body === "chunks" || access.info.kind === "object") return;
    scope[`Accessor${at}`] = (kind.checks ? checkedRowAccessor : rowAccessor)(access);
  });
  const each = shape.picksRows ? eachOverRows : eachOverTables;
  const {
    helper = "",
    pinned,
    enter,
    body,
    leave = "",
  } = (kind.body === "each" ? each : chunks)(shape, kind);
  const close = `${leave} ${kind.checks ? "walk.open = false;" : ""}`;
  return generate(
    { ...scope, pinned: pinned && new PinnedLoops(scope, ...pinned) },
    `const helper = [${helper}];
    return function drive(selection, callback, context) {
      const { states, storage: { mirror, walks } } = selection;
      const walk = ${kind.checks ? "new CheckedWalk(selection.storage)" : "null"};
      ${enter}
      walks.begin();
      try {
        ${body}
      } catch (thrown) {
        ${close}
        walks.abort(thrown);
      }
      ${close}
      walks.end();
    }`,
  );
}

/** Past this the oldest driver is dropped, so that generated callbacks cannot fill memory. */
const MAX_SHARED_DRIVERS = 4096;
const shared = new Map<string, Driver>();

/** One driver for each callback's source: a closure made anew, or in another world, finds it warm. */
export function driverFor(shape: Shape, kind: DriverKind, source: string): Driver {
  if (kind.body === "chunks") shape.checkChunks();
  const key = `${kind.body} ${kind.withContext} ${kind.checks} ${shape.picksRows} ${shape.accessKey} ${source}`;
  let driver = shared.get(key);
  if (driver === undefined) {
    if (shared.size === MAX_SHARED_DRIVERS) shared.delete(shared.keys().next().value as string);
    driver = generateDriver(shape, kind);
    shared.set(key, driver);
  }
  return driver;
}

export const sourceOf = (callback: Callback): string => Function.prototype.toString.call(callback);
