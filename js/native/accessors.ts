// The objects through which `p.x` reaches a column, generated for each component.
import type { Entity } from "../schema/entity.js";
import { EcsError } from "../schema/errors.js";
import { generate, quote } from "../schema/generate.js";
import type { ComponentInfo } from "../schema/info.js";
import type { Access } from "../schema/terms.js";
import { layout } from "./addon.js";
import type { ComponentState } from "./components.js";
import type { ColumnSet } from "./table-view.js";

const { maxSlots, slotGeneration, slotRow, slotTable, slotWords } = layout;

/** What promises, test runners and loggers ask of any object. */
const PROBES = new Set(["then", "asymmetricMatch", "$$typeof", "nodeType", "tagName", "inspect"]);

/** The end of an accessor's prototype chain. Only a name that is no field gets this far. */
function strangerGuard(info: ComponentInfo): object {
  function toJSON(this: Record<string, unknown>) {
    return Object.fromEntries(info.fields.map(({ name }) => [name, this[name]]));
  }
  const method = { value: toJSON };
  const inspect = Symbol.for("nodejs.util.inspect.custom");
  const known = Object.defineProperties({}, { toJSON: method, [inspect]: method });
  return new Proxy(known, {
    get(target, key) {
      if (typeof key === "symbol" || key in target || PROBES.has(key)) {
        return Reflect.get(target, key);
      }
      throw info.unknownField(key);
    },
    set(_, key) {
      throw info.unknownField(String(key));
    },
  });
}

interface Flavour {
  /** The class's other members. It has `#columns` and `#row`. */
  members: string;
  /** Runs before each read and write. */
  before?: string;
  afterWrite?: string;
  result?: string;
}

function generateAccessor<T>({ info, writable }: Access, flavour: Flavour): T {
  const { members, before = "", afterWrite = "", result = "Accessor" } = flavour;
  const properties = info.fields.map(({ name, codec: { inline } }, at) => {
    const column = `this.#columns[${quote(name)}]`;
    const setter = `if (!(${inline.accepts("value")})) throw fields[${at}].wrongValue(value);
      ${before} ${inline.write(column, "this.#row", "value")}; ${afterWrite}`;
    return `get [${quote(name)}]() { ${before} return ${inline.read(column, "this.#row")}; }
      set [${quote(name)}](value) { ${writable ? setter : `throw readOnly(${at});`} }`;
  });
  const scope = {
    fields: info.fields,
    guard: strangerGuard(info),
    readOnly: (at: number) => readOnlyError(info, info.fields[at].path),
    stale() {
      const remedy = "copy its values, or use world.accessor(entity, component)";
      const message = `an accessor of ${info.name} was used after its walk had ended: ${remedy}`;
      return new EcsError("STALE_ACCESSOR", message);
    },
  };
  return generate(
    scope,
    `class Accessor { #columns; #row; ${members} ${properties.join("\n")} }
    Object.setPrototypeOf(Accessor.prototype, guard);
    return ${result};`,
  );
}

export function readOnlyError(info: ComponentInfo, what: string): EcsError {
  return new EcsError("READ_ONLY", `${what} is read-only here: ask for write(${info.name})`);
}

/** One class for each component and access, whatever the world. */
function cached<T>(flavour: Flavour): (access: Access) => T {
  const made = [new WeakMap<ComponentInfo, T>(), new WeakMap<ComponentInfo, T>()];
  return (access) => {
    const classes = made[Number(access.writable)];
    if (!classes.has(access.info)) classes.set(access.info, generateAccessor(access, flavour));
    return classes.get(access.info) as T;
  };
}

export type RowAccessorClass = new (
  columns: ColumnSet,
  row: number,
  walk: { open: boolean },
) => object;

/** Made afresh for each row of a walk. Once the callback is inlined, V8 allocates none. */
export const rowAccessor = cached<RowAccessorClass>({
  members: "constructor(columns, row) { this.#columns = columns; this.#row = row; }",
});

export const checkedRowAccessor = cached<RowAccessorClass>({
  members: `#walk;
    constructor(columns, row, walk) { this.#columns = columns; this.#row = row; this.#walk = walk; }`,
  before: "if (!this.#walk.open) throw stale();",
});

/** Random access to one component, with no allocation. */
export interface Cursor<Accessor> {
  /** The cursor's one accessor, pointed at this entity. */
  at(entity: Entity): Accessor;
}

/** Its accessor follows the entity: it looks the row up again after any structural change. */
export const cursorClass = cached<new (state: ComponentState) => Cursor<object>>({
  members: `#state; #mirror; #slots; #table = -1; #entity = Number.NaN; #version = -1;
    constructor(state) {
      this.#state = state;
      this.#mirror = state.mirror;
      this.#slots = state.mirror.slots;
      this.#columns = state.columns;
      this.#row = 0;
    }
    static point(accessor, entity) {
      if (accessor.#version === accessor.#mirror.version && typeof entity === "number") {
        const slots = accessor.#slots;
        const index = entity & ${maxSlots - 1};
        const slot = index * ${slotWords};
        if (
          slot < slots.length &&
          slots[slot + ${slotTable}] === accessor.#table &&
          slots[slot + ${slotGeneration}] * ${maxSlots} + index === entity &&
          entity > ${maxSlots - 1}
        ) {
          accessor.#row = slots[slot + ${slotRow}];
          accessor.#entity = entity;
          return accessor;
        }
      }
      return Accessor.find(accessor, entity);
    }
    static find(accessor, entity) {
      const state = accessor.#state;
      accessor.#row = state.rowOf(entity);
      accessor.#table = state.table;
      accessor.#columns = state.columns;
      accessor.#entity = entity;
      accessor.#slots = accessor.#mirror.slots;
      accessor.#version = accessor.#mirror.version;
      return accessor;
    }`,
  before: "if (this.#version !== this.#mirror.version) Accessor.find(this, this.#entity);",
  afterWrite: "this.#state.written = true;",
  result: `class Cursor {
    #accessor;
    constructor(state) { this.#accessor = new Accessor(state); }
    at(entity) { return Accessor.point(this.#accessor, entity); }
  }`,
});
