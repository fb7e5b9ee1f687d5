// The loops of a walk. Each callback gets a loop of its own, into which V8 can inline it.
import { checkedRowAccessor, rowAccessor } from "../native/accessors.js";
import { generate } from "../schema/generate.js";
import { withReadOnlyCheck } from "./read-only-check.js";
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

function eachSource({ accesses }: Shape, { withContext, checks }: DriverKind) {
  const columns = accesses.map((_, at) => `c${at}`);
  const accessors = accesses.map(({ optional }, at) => {
    const accessor = `new Accessor${at}(c${at}, row${checks ? ", walk" : ""})`;
    return optional ? `c${at} === null ? null : ${accessor}` : accessor;
  });
  const parameters = ["callback", "context", "walk", "count", "entities", ...columns];
  return {
    helper: `function rows(${parameters}) {
      for (let row = 0; row < count; row++) {
        ${withContext ? "context.entity = entities[row];" : ""}
        callback(${[...accessors, withContext ? "context" : "entities[row]"]});
      }
    }`,
    visit: `rows(${parameters});`,
  };
}

function chunksSource({ accesses }: Shape, { withContext, checks }: DriverKind) {
  const columns = accesses.map((_, at) => `c${at}`);
  const call = `callback(${[...columns, "count", withContext ? "context" : "entities"]})`;
  return {
    helper: "",
    visit: `${withContext ? "context.entities = entities;" : ""}
      ${checks ? `withReadOnlyCheck(selection, table, count, () => ${call})` : call};`,
  };
}

function generateDriver(shape: Shape, kind: DriverKind): Driver {
  const { accesses } = shape;
  const scope: Record<string, unknown> = { withReadOnlyCheck };
  if (kind.body === "each") {
    accesses.forEach((access, at) => {
      scope[`Accessor${at}`] = (kind.checks ? checkedRowAccessor : rowAccessor)(access);
    });
  }
  const { helper, visit } = (kind.body === "each" ? eachSource : chunksSource)(shape, kind);
  const opened = accesses.map((it, at) => (it.writable ? `states[${at}].written = true;` : ""));
  return generate(
    scope,
    `${helper}
    return function drive(selection, callback, context) {
      const { states, storage: { mirror, walks } } = selection;
      const tables = selection.tables();
      const walk = ${kind.checks ? "{ open: true }" : "null"};
      walks.begin();
      try {
        ${opened.join("")}
        for (let at = 0; at < tables.length; at++) {
          const table = tables[at];
          const count = mirror.counts[table];
          if (count === 0) continue;
          const entities = mirror.table(table).entities(count);
          ${accesses.map((_, at) => `const c${at} = states[${at}].columnsIn(table);`).join("\n")}
          ${visit}
        }
      } catch (thrown) {
        ${kind.checks ? "walk.open = false;" : ""}
        walks.abort(thrown);
      }
      ${kind.checks ? "walk.open = false;" : ""}
      walks.end();
    }`,
  );
}

/** Past this the oldest driver is dropped, so that generated callbacks cannot fill memory. */
const MAX_SHARED_DRIVERS = 4096;
const shared = new Map<string, Driver>();

/** One driver for each callback's source: a closure made anew, or in another world, finds it warm. */
export function driverFor(shape: Shape, kind: DriverKind, source: string): Driver {
  const key = `${kind.body} ${kind.withContext} ${kind.checks} ${shape.accessKey} ${source}`;
  let driver = shared.get(key);
  if (driver === undefined) {
    if (shared.size === MAX_SHARED_DRIVERS) shared.delete(shared.keys().next().value as string);
    driver = generateDriver(shape, kind);
    shared.set(key, driver);
  }
  return driver;
}

export const sourceOf = (callback: Callback): string => Function.prototype.toString.call(callback);
