// A world as the manual describes it, written for clarity alone. It shares no code with Colonnade.
import { describe } from "colonnade";

export const STORED = {
  f32: Math.fround,
  f64: (value) => value,
  i8: (value) => (value << 24) >> 24,
  i16: (value) => (value << 16) >> 16,
  i32: (value) => value | 0,
  u8: (value) => value & 0xff,
  u16: (value) => value & 0xffff,
  u32: (value) => value >>> 0,
  bool: (value) => value,
};

export class Refused extends Error {
  constructor(code) {
    super(code);
    this.code = code;
  }
}

const nameOf = (definition) => describe(definition).name;

function patched(definition, old, values) {
  const entries = describe(definition).fields.map(({ name, type, default: initial }) => [
    name,
    STORED[type](values[name] ?? old?.[name] ?? initial),
  ]);
  return Object.fromEntries(entries);
}

/** A filter is a definition, or `[operator, ...filters]`. */
export function matches(filter, has) {
  if (!Array.isArray(filter)) return has(filter);
  const [operator, ...parts] = filter;
  const results = parts.map((part) => matches(part, has));
  if (operator === "and") return !results.includes(false);
  return results.includes(true) === (operator === "or");
}

/** A bundle is `[definition, values]`. */
export class Model {
  /** Each live entity's components, or `null` while its spawn is queued. */
  data = new Map();
  tables = new Map();
  generations = [];
  free = [];
  queue = null;

  constructor(maxEntities = Number.POSITIVE_INFINITY) {
    this.maxEntities = maxEntities;
  }

  spawn(bundles) {
    if (this.data.size >= this.maxEntities) throw new Refused("ENTITY_LIMIT");
    const index = this.free.shift() ?? this.generations.length;
    this.generations[index] = (this.generations[index] ?? 0) + 1;
    const entity = this.generations[index] * 2 ** 24 + index;
    this.data.set(entity, null);
    this.#submit({ entity, adds: bundles });
    return entity;
  }

  spawnMany(count, bundles) {
    if (this.data.size + count > this.maxEntities) throw new Refused("ENTITY_LIMIT");
    return Array.from({ length: count }, () => this.spawn(bundles));
  }

  despawn(entity) {
    this.#submit({ entity, despawns: true });
  }

  addMany(entities, bundles) {
    if (!entities.every((entity) => this.data.has(entity))) throw new Refused("DEAD_ENTITY");
    for (const entity of entities) this.#submit({ entity, adds: bundles });
  }

  insert(entity, bundles) {
    const isThere = ([definition]) =>
      this.#queued(entity, definition) ?? this.has(entity, definition);
    if (bundles.some(isThere)) throw new Refused("ALREADY_PRESENT");
    this.addMany([entity], bundles);
  }

  remove(entity, removes) {
    this.#submit({ entity, removes });
  }

  has(entity, definition) {
    return this.data.get(entity)?.has(definition) ?? false;
  }

  get(entity, definition) {
    if (!this.data.has(entity)) throw new Refused("DEAD_ENTITY");
    if (!this.has(entity, definition)) throw new Refused("MISSING_COMPONENT");
    return this.data.get(entity).get(definition);
  }

  /** Writes what has been applied, as an accessor does. */
  write(entity, definition, values) {
    const old = this.get(entity, definition);
    this.data.get(entity).set(definition, patched(definition, old, values));
  }

  set(entity, definition, values) {
    const overwrites = (change) =>
      change.entity === entity &&
      (change.removes?.includes(definition) ||
        change.adds?.some(
          ([added, given = {}]) =>
            added === definition && Object.keys(values).some((it) => it in given),
        ));
    const waits = () => !this.has(entity, definition) || this.queue.some(overwrites);
    if (this.#queued(entity, definition) && waits())
      this.#submit({ entity, adds: [[definition, values]] });
    else this.write(entity, definition, values);
  }

  scatter(entities, definition, field, values) {
    for (const entity of entities)
      if (!this.#queued(entity, definition)) this.get(entity, definition);
    entities.forEach((entity, at) => {
      this.set(entity, definition, { [field]: values[at] });
    });
  }

  clear() {
    if (this.queue !== null) throw new Refused("NOT_ALLOWED_NOW");
    const byIndex = [...this.data.keys()].sort((a, b) => (a % 2 ** 24) - (b % 2 ** 24));
    for (const entity of byIndex) this.despawn(entity);
  }

  /** In the order of a walk: tables by their sorted names, rows by their history. */
  select(filter) {
    const rows = [...this.tables.keys()].sort().flatMap((key) => this.tables.get(key));
    return rows.filter((entity) => matches(filter, (definition) => this.has(entity, definition)));
  }

  walk(filter, visit) {
    const outermost = this.queue === null;
    this.queue ??= [];
    try {
      for (const entity of this.select(filter)) visit(entity);
    } finally {
      if (outermost) {
        const queue = this.queue;
        this.queue = null;
        for (const change of queue) this.#submit(change);
      }
    }
  }

  #queued(entity, definition) {
    const adds = (change) => change.adds?.some(([added]) => added === definition) ?? false;
    const last = this.queue?.findLast(
      (change) =>
        change.entity === entity && (adds(change) || change.removes?.includes(definition)),
    );
    return last && adds(last);
  }

  #rowsOf(components) {
    const key = [...components.keys()].map(nameOf).sort().join("\0");
    if (!this.tables.has(key)) this.tables.set(key, []);
    return this.tables.get(key);
  }

  #submit(change) {
    const { entity, adds = [], removes = [], despawns = false } = change;
    if (!this.data.has(entity)) return;
    if (this.queue !== null) {
      this.queue.push(change);
      return;
    }
    const old = this.data.get(entity);
    const components = new Map(old);
    for (const [definition, values] of adds) {
      components.set(definition, patched(definition, components.get(definition), values));
    }
    for (const definition of removes) components.delete(definition);
    const [from, to] = [old && this.#rowsOf(old), despawns ? null : this.#rowsOf(components)];
    if (from !== to) {
      if (from) {
        from[from.indexOf(entity)] = from.at(-1);
        from.pop();
      }
      to?.push(entity);
    }
    if (despawns) {
      this.data.delete(entity);
      this.free.push(entity % 2 ** 24);
    } else {
      this.data.set(entity, components);
    }
  }
}
