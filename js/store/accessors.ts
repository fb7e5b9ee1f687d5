// The objects through which `p.x` reaches a column, generated for each component.

import { layout } from "../host/addon.js";
import type { Cursor } from "../schema/api/entities.js";
import { Access } from "../schema/conditions.js";
import type { Entity } from "../schema/entity.js";
import { EcsError, INSPECT } from "../schema/errors/index.js";
import { type FieldSource, scopeFor, sourcesOf } from "../schema/fields/source.js";
import { generate } from "../schema/generate.js";
import type { ComponentInfo } from "../schema/info.js";
import type { ComponentState } from "./component-state.js";
import { EntityCache } from "./entity-cache.js";
import { liveList } from "./live-lists.js";
import type { ColumnSet } from "./table.js";

const { maxSlots, slotGeneration, slotRow, slotTable, slotWords } = layout;

/** The test that `entity`, with its `index` and its `slot` among `slots`, is alive and in this table. */
const isIn = (table: string) => `slot < slots.length &&
  slots[slot + ${slotTable}] === ${table} &&
  slots[slot + ${slotGeneration}] * ${maxSlots} + index === entity &&
  entity > ${maxSlots - 1}`;

/** What promises, test runners and loggers ask of any object. */
const PROBES = new Set(["then", "asymmetricMatch", "$$typeof", "nodeType", "tagName", "inspect"]);

/** The end of an accessor's prototype chain. Only a name that is no field gets this far. */
function strangerGuard(info: ComponentInfo): object {
  function toJSON(this: Record<string, unknown>) {
    return Object.fromEntries(info.fields.map(({ name }) => [name, this[name]]));
  }
  const method = { value: toJSON, configurable: true };
  const known = Object.defineProperties({}, { toJSON: method, [INSPECT]: method });
  for (const [name, value] of Object.entries(info.traits.methods ?? {})) {
    Object.defineProperty(known, name, { value });
  }
  return new Proxy(known, {
    get(target, key) {
      if (typeof key === "symbol" || key in target || PROBES.has(key))
        return Reflect.get(target, key);
      throw info.unknownField(key);
    },
    set(_, key) {
      throw info.unknownField(String(key));
    },
  });
}

interface Flavour {
  /**
   * The class's other members. It has `#columns` and `#row`. `copyable(accessor)` makes the fields
   * its own properties, which are all that a spread, `Object.keys` or `structuredClone` sees.
   */
  members: string;
  /** Runs before each read and write. */
  before?: string;
  /** Takes the place of `before` for a write. */
  beforeWrite?: string;
  afterWrite?: string;
  /** Runs before a buffer is handed out for writing. */
  beforeBuffer?: string;
  /** Called with each read-only buffer's field and view. */
  lend?: string;
  /** An accessor that stays with the present entity, if this one can be pointed elsewhere. */
  pinned?: string;
  result?: string;
}

function generateAccessor<T>({ info, writable }: Access, flavour: Flavour): T {
  const {
    members,
    before = "",
    beforeWrite = before,
    afterWrite = "",
    result = "Accessor",
  } = flavour;
  const refuse = (at: number) => `throw readOnly(${at});`;
  function getter(field: FieldSource): string {
    const { at, codec, key } = field;
    if (codec.kind === "buffer") {
      const start = `this.#row * ${codec.cells}`;
      const view = `this.#columns[${key}].subarray(${start}, ${start} + ${codec.cells})`;
      if (writable) return `${before} ${flavour.beforeBuffer ?? ""} ${afterWrite} return ${view};`;
      return `${before} return ${flavour.lend ? `${flavour.lend}(fields[${at}], ${view})` : view};`;
    }
    if (codec.kind !== "tuple" && codec.kind !== "array")
      return `${before} return ${field.read("this.#columns", "this.#row")};`;
    return `const own = ${flavour.pinned ?? "this"};
      return liveList(fields[${at}], function (writing) {
        ${before} if (writing) { ${writable ? beforeWrite + afterWrite : refuse(at)} }
        return [this.#columns, this.#row];
      }.bind(own));`;
  }
  const properties = sourcesOf(info.fields).map((field) => {
    const write = field.write("this.#columns", "this.#row", "value");
    const setter = writable
      ? `${field.check("value")} ${beforeWrite} ${write} ${afterWrite}`
      : refuse(field.at);
    return `get [${field.key}]() { ${getter(field)} } set [${field.key}](value) { ${setter} }`;
  });
  const scope = {
    ...scopeFor(info.fields),
    liveList,
    EntityCache,
    guard: strangerGuard(info),
    readOnly: (at: number) => readOnlyError(info, info.fields[at].path),
    stale: (after: string) =>
      new EcsError("STALE_ACCESSOR", `an accessor of ${info.name} was used after ${after}`),
  };
  return generate(
    scope,
    `class Accessor { #columns; #row; ${members} ${properties.join("\n")} }
    Object.setPrototypeOf(Accessor.prototype, guard);
    const own = (key) =>
      ({ ...Object.getOwnPropertyDescriptor(Accessor.prototype, key), enumerable: true, configurable: false });
    const descriptors = fields.map(({ name }) => own(name));
    const copyable = (accessor) => {
      ${sourcesOf(info.fields)
        .map(({ key, at }) => `Object.defineProperty(accessor, ${key}, descriptors[${at}]);`)
        .join("\n")}
      return accessor;
    };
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

const OF_ROW = {
  members: "constructor(columns, row) { this.#columns = columns; this.#row = row; }",
};

/**
 * For a callback that only reads and writes fields. One is made for each row, and once the callback is
 * inlined, V8 allocates none.
 */
export const rowAccessor = cached<new (columns: ColumnSet, row: number) => object>(OF_ROW);

/** Likewise by handle, for reading. */
export const glancing = cached<(state: ComponentState) => (entity: Entity) => object>({
  ...OF_ROW,
  result: `(state) => {
    const { mirror } = state;
    const last = { version: -1, table: -2, slots: mirror.slots, columns: state.columns };
    function find(entity) {
      const row = state.rowOf(entity);
      if (state.isInTables) last.table = state.table;
      last.version = mirror.version;
      last.slots = mirror.slots;
      last.columns = state.columns;
      return row;
    }
    return (entity) => {
      const { slots } = last;
      const index = typeof entity === "number" ? entity & ${maxSlots - 1} : 0;
      const slot = index * ${slotWords};
      const isInLast = last.version === mirror.version && ${isIn("last.table")};
      const row = isInLast ? slots[slot + ${slotRow}] : find(entity);
      return new Accessor(last.columns, row);
    };
  }`,
});

export type SafeRowAccessorClass = new (
  owner: object,
  entity: number,
  columns: ColumnSet,
  row: number,
  serial: number,
) => object;

/** For any other callback. It belongs to one entity, and works only in an iteration that has reached that. */
export const safeRowAccessor = cached<SafeRowAccessorClass>({
  members: `#owner; #entity = Number.NaN; #serial = 0;
    constructor(owner, entity, columns, row, serial) {
      this.#owner = owner;
      this.#entity = entity;
      this.#columns = columns;
      this.#row = row;
      this.#serial = serial;
      copyable(this);
    }
    static at(owner, entity, columns, row, serial) {
      const accessor = owner.cache?.get(entity);
      if (accessor === undefined || accessor.#entity !== entity) return owner.make(entity, columns, row);
      if (accessor.#columns !== columns) accessor.#columns = columns;
      accessor.#row = row;
      accessor.#serial = serial;
      return accessor;
    }`,
  before: `if (!this.#owner.isOpen(this.#serial)) {
    throw stale("its iteration had ended: keep world.get(entity, component), or world.accessor(entity, component)");
  }`,
  lend: "this.#owner.lend",
});

interface CursorClass {
  new (state: ComponentState, target: number): Cursor<object>;
  /** Gives each entity an accessor of its own, so that many can be held at once. */
  byEntity(state: ComponentState): (entity: Entity) => object;
}

/** Its accessor follows the entity: it looks the row up again after any structural change. */
export const cursorClass = cached<CursorClass>({
  members: `#state; #target; #mirror; #slots; #table = -2; #entity = Number.NaN; #version = -1;
    #restores = 0; #writableAt = -1;
    constructor(state, target) {
      this.#state = state;
      this.#target = target;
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
        if (${isIn("accessor.#table")}) {
          accessor.#row = slots[slot + ${slotRow}];
          accessor.#entity = entity;
          return accessor;
        }
      }
      return Accessor.find(accessor, entity);
    }
    static find(accessor, entity) {
      const state = accessor.#state;
      accessor.#row = state.rowOf(entity, accessor.#target);
      if (state.isInTables) accessor.#table = state.table;
      accessor.#columns = state.columns;
      accessor.#entity = entity;
      accessor.#slots = accessor.#mirror.slots;
      accessor.#version = accessor.#mirror.version;
      accessor.#restores = accessor.#mirror.restores;
      return accessor;
    }
    static follow(accessor) {
      if (accessor.#restores !== accessor.#mirror.restores && accessor.#entity !== 0)
        throw stale("a restore, which may have given its handle to another entity: ask for a new one");
      return Accessor.find(accessor, accessor.#entity);
    }
    static isOf(accessor, entity) { return accessor.#entity === entity; }
    static allowWrites(accessor) {
      if (accessor.#version !== accessor.#mirror.version) Accessor.follow(accessor);
      accessor.#state.checkWritable(accessor.#entity, accessor.#target);
      if (accessor.#state.tell.writing === undefined) accessor.#writableAt = accessor.#version;
    }`,
  before: "if (this.#version !== this.#mirror.version) Accessor.follow(this);",
  beforeWrite: "if (this.#writableAt !== this.#mirror.version) Accessor.allowWrites(this);",
  beforeBuffer: "this.#state.tell.writing?.(this.#state.info, this.#entity, this.#target);",
  afterWrite: "this.#state.wrote(this.#entity);",
  pinned: "Accessor.find(new Accessor(this.#state, this.#target), Accessor.follow(this).#entity)",
  result: `class Cursor {
    #accessor;
    static #singletons = new WeakMap();
    constructor(state, target) {
      const isSingleton = state.info.kind === "singleton";
      this.#accessor = (isSingleton && Cursor.#singletons.get(state)) || copyable(new Accessor(state, target));
      if (isSingleton) Cursor.#singletons.set(state, this.#accessor);
    }
    at(entity) { return Accessor.point(this.#accessor, entity); }
    static byEntity(state) {
      const cache = new EntityCache(state.mirror);
      return (entity) => {
        const known = typeof entity === "number" ? cache.get(entity) : undefined;
        if (known !== undefined && Accessor.isOf(known, entity)) return Accessor.point(known, entity);
        const accessor = Accessor.point(copyable(new Accessor(state, 0)), entity);
        cache.set(entity, accessor);
        return accessor;
      };
    }
  }`,
});

const byEntity = [false, true].map(() => new WeakMap<ComponentState, (entity: Entity) => object>());

/** Each entity has its own accessor, so two can be held at once, as in a kernel. */
export function accessorsOf(state: ComponentState, writable: boolean): (entity: Entity) => object {
  const made = byEntity[Number(writable)];
  if (!made.has(state))
    made.set(state, cursorClass(new Access(state.info, 0, writable)).byEntity(state));
  return made.get(state) as (entity: Entity) => object;
}
