// The naive model again, now with sparse data, pairs, disabling, readers and observers. It knows no
// rows, so its queries are sets. Observers and readers work by comparing whole copies of the world.
import { describe } from "colonnade";
import { Refused } from "./model.js";

export const DISABLED = "disabled";
/** An entity is a map from keys, which are definitions or `name>target`, to values. */
export const keyOf = (definition, target) =>
  target === undefined ? definition : `${describe(definition).name}>${target}`;

export class LinkedModel {
  data = new Map();
  generations = [];
  free = [];
  queue = null;
  observers = [];
  readers = [];
  clock = 0;

  constructor(relations) {
    this.relations = relations;
  }

  isAlive(entity) {
    return this.data.has(entity);
  }

  /** `{ relation, target, values, since }`, oldest first. */
  pairs(entity, relation, data = this.data) {
    const items = [...(data.get(entity)?.values() ?? [])];
    return items.filter((item) => item.target !== undefined && item.definition === relation);
  }

  sources(target, relation) {
    const since = (entity) => this.data.get(entity)?.get(keyOf(relation, target))?.since;
    const all = this.isAlive(target) ? [...this.data.keys()] : [];
    return all.filter((it) => since(it) !== undefined).sort((a, b) => since(a) - since(b));
  }

  /** A filter is a definition, `{ relation, target }`, `{ related }`, `{ via, terms }` or `[operator, ...filters]`. */
  matches(entity, filter, data = this.data) {
    return this.#holds(entity, filter, data) && !data.get(entity)?.has(DISABLED);
  }

  #holds(entity, filter, data) {
    const holds = (part) => {
      if (Object.hasOwn(part, "via")) {
        const targets = this.pairs(entity, part.via, data).map(({ target }) => target);
        return targets.some((it) => Boolean(data.get(it)) && this.#holds(it, part.terms, data));
      }
      if (Array.isArray(part)) {
        const results = part.slice(1).map(holds);
        return part[0] === "and"
          ? !results.includes(false)
          : results.includes(true) === (part[0] === "or");
      }
      if (Object.hasOwn(part, "related")) {
        return this.relations.some((relation) => holds({ relation, target: part.related }));
      }
      if (Object.hasOwn(part, "relation")) {
        return (
          data.has(part.target) && Boolean(data.get(entity)?.has(keyOf(part.relation, part.target)))
        );
      }
      return Boolean(data.get(entity)?.has(part)) || this.pairs(entity, part, data).length > 0;
    };
    return holds(filter);
  }

  select(filter) {
    return [...this.data.keys()].filter((it) => this.data.get(it) && this.matches(it, filter));
  }

  depth(entity, relation) {
    const parent = this.pairs(entity, relation)[0]?.target;
    return this.isAlive(parent) ? 1 + this.depth(parent, relation) : 0;
  }

  /** A bundle is `{ definition, target, values }`. */
  spawn(bundles) {
    this.#checkTargets(bundles);
    const index = this.free.shift() ?? this.generations.length;
    this.generations[index] = (this.generations[index] ?? 0) + 1;
    const entity = this.generations[index] * 2 ** 24 + index;
    this.data.set(entity, null);
    this.#submit({ entities: [entity], adds: bundles });
    return entity;
  }

  add(entities, bundles) {
    this.#checkTargets(bundles);
    if (!entities.every((entity) => this.isAlive(entity))) throw new Refused("DEAD_ENTITY");
    this.#checkCycles(entities, bundles, this.queue);
    this.#submit({ entities, adds: bundles });
  }

  remove(entities, removes) {
    this.#submit({ entities, removes });
  }

  despawn(entities) {
    this.#submit({ entities, despawns: true });
  }

  write(entity, { definition, target, values }) {
    if (!this.isAlive(entity)) throw new Refused("DEAD_ENTITY");
    const item = this.data.get(entity)?.get(keyOf(definition, target));
    if (item === undefined) throw new Refused("MISSING_COMPONENT");
    item.values = { ...item.values, ...values };
  }

  /** Runs `action` with changes queued, and then applies them in rounds. */
  hold(action) {
    if (this.queue !== null) return action();
    this.queue = [];
    let refusal;
    try {
      action();
    } finally {
      while (this.queue.length > 0) {
        const { entities, ...change } = this.queue.shift();
        for (const entity of entities) {
          try {
            this.#apply({ ...change, entities: [entity] });
          } catch (error) {
            refusal ??= error;
          }
        }
      }
      this.queue = null;
    }
    if (refusal) throw refusal;
  }

  flush() {
    for (let changes = this.#compare(); changes.length > 0; changes = this.#compare()) {
      this.hold(() => this.#tell(changes.map((it) => ["change", ...it])));
    }
  }

  #compare() {
    const changes = [];
    for (const [entity, items] of this.data) {
      for (const item of items?.values() ?? []) {
        if (JSON.stringify(item.values) === JSON.stringify(item.compared)) continue;
        item.compared = item.values;
        changes.push([entity, item]);
        for (const it of this.readers)
          if (it.definition === item.definition) it.changed.add(entity);
      }
    }
    return changes.sort(([a], [b]) => (a % 2 ** 24) - (b % 2 ** 24));
  }

  #checkTargets(bundles) {
    if (bundles.some(({ target }) => target !== undefined && !this.isAlive(target))) {
      throw new Refused("DEAD_ENTITY");
    }
  }

  #checkCycles(entities, bundles, queue) {
    for (const { definition, target } of bundles) {
      if (target === undefined || !describe(definition).acyclic) continue;
      const way = this.#upFrom(target, definition);
      const source = entities.find((entity) => way.has(entity));
      if (source === undefined) continue;
      for (const entity of this.#upFrom(source, definition)) way.delete(entity);
      const mayCut = ({ entities, adds = [], removes = [], despawns }) =>
        entities.some((entity) => way.has(entity)) &&
        (despawns || [...adds, ...removes].some((it) => it.definition === definition));
      if (!queue?.some(mayCut)) throw new Refused("RELATION_CYCLE");
    }
  }

  #upFrom(start, definition) {
    const above = new Set([start]);
    for (const entity of above)
      for (const pair of this.pairs(entity, definition)) above.add(pair.target);
    return above;
  }

  #submit(change) {
    if (this.queue !== null) this.queue.push(change);
    else this.hold(() => this.#apply(change));
  }

  #doomed(roots) {
    const doomed = new Set();
    const cascading = this.relations.filter((it) => describe(it).onTargetDespawn === "despawn");
    for (const root of roots) {
      const tree = new Set(doomed.has(root) ? [] : [root]);
      for (const entity of tree) {
        doomed.add(entity);
        for (const source of cascading.flatMap((it) => this.sources(entity, it))) {
          if (!doomed.has(source)) tree.add(source);
        }
      }
    }
    return [...doomed];
  }

  #apply({ entities, adds = [], removes = [], despawns }) {
    const alive = [...new Set(entities)].filter((entity) => this.isAlive(entity));
    const bundles = adds.filter(({ target }) => target === undefined || this.isAlive(target));
    try {
      this.#checkCycles(alive, bundles);
    } catch (error) {
      if (this.data.get(alive[0]) === null) this.#commit(this.#without(alive), alive, alive, false);
      throw error;
    }
    if (despawns) {
      const doomed = this.#doomed(alive);
      const bereft = this.relations.flatMap((it) =>
        doomed.flatMap((target) => this.sources(target, it)),
      );
      return this.#commit(this.#without(doomed), [...doomed, ...bereft], doomed);
    }
    const next = new Map(this.data);
    for (const entity of alive) {
      const items = new Map(next.get(entity));
      next.set(entity, items);
      const drop = (definition, target) => {
        for (const [key, item] of items) {
          if (item.definition === definition && (target ?? item.target) === item.target)
            items.delete(key);
        }
      };
      for (const { definition, target } of removes) drop(definition, target);
      for (const { definition, target, values } of bundles) {
        const key = keyOf(definition, target);
        const { fields = [], exclusive } = definition === DISABLED ? {} : describe(definition);
        if (!items.has(key)) {
          if (exclusive) drop(definition);
          const defaults = Object.fromEntries(fields.map((it) => [it.name, it.default]));
          items.set(key, {
            definition,
            target,
            values: defaults,
            since: this.clock++,
            isNew: true,
          });
        }
        items.get(key).values = { ...items.get(key).values, ...values };
      }
    }
    this.#commit(next, alive, []);
  }

  #without(doomed) {
    const stays = ([, { definition, target }]) =>
      !doomed.includes(target) || describe(definition).onTargetDespawn === "orphan";
    const left = [...this.data].filter(([entity]) => !doomed.includes(entity));
    return new Map(
      left.map(([entity, items]) => [entity, items && new Map([...items].filter(stays))]),
    );
  }

  /** Tells of the difference between now and `next`, for the entities in `first` before any others. */
  #commit(next, first, doomed, tells = true) {
    const [losses, gains] = [[], []];
    for (const entity of new Set([...first, ...this.data.keys()])) {
      const [old, items] = [this.data.get(entity), next.get(entity)];
      for (const [key, item] of old ?? []) {
        if (items?.get(key) === item) continue;
        losses.push(["remove", entity, item]);
        for (const it of this.readers)
          if (it.definition === item.definition) it.removed.set(entity, item.values);
      }
      for (const item of items?.values() ?? []) {
        if (!item.isNew) continue;
        Object.assign(item, { isNew: false, compared: item.values });
        gains.push(["add", entity, item]);
        for (const it of this.readers) {
          if (it.definition === item.definition)
            for (const set of [it.added, it.changed]) set.add(entity);
        }
      }
      for (const { filter } of this.observers.filter((it) => it.filter)) {
        const was = Boolean(old) && this.matches(entity, filter);
        const will = Boolean(items) && this.matches(entity, filter, next);
        if (was !== will)
          (will ? gains : losses).push([will ? "enter" : "exit", entity, { filter }]);
      }
    }
    if (tells) this.#tell(losses);
    // A spawn from an observer has gone into the old map.
    for (const [entity, items] of this.data)
      if (items === null && !doomed.includes(entity) && !next.has(entity)) next.set(entity, null);
    this.data = next;
    this.free.push(...doomed.map((entity) => entity % 2 ** 24));
    if (tells) this.#tell(gains);
  }

  #tell(events) {
    for (const { event, definition, filter, callback } of this.observers) {
      const own = events.filter(
        ([kind, , it]) =>
          kind === event && (filter ? it.filter === filter : it.definition === definition),
      );
      const distinct = new Map(
        own.map(([, entity, { target }]) => [`${entity} ${target}`, [entity, target]]),
      );
      for (const [entity, target] of distinct.values()) callback(entity, target);
    }
  }
}
