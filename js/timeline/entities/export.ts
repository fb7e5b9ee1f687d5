import type { ExportedEntities, ExportedEntity, Json } from "../../schema/api/exported.js";
import { DISABLED } from "../../schema/define.js";
import type { Entity, EntityArray } from "../../schema/entity.js";
import { typeTextOf } from "../../schema/fields/type-text.js";
import type { ComponentInfo } from "../../schema/info.js";
import { CHILD_OF } from "../../schema/relations.js";
import { saveObject } from "../../schema/saved-objects.js";
import { isTarget, lookUp } from "../../store/pairs.js";
import type { Storage } from "../../store/storage.js";
import { byName, checkSpawned, type Item, itemsOf } from "../../store/subject.js";
import { rowCode } from "../../store/values.js";
import { FORMAT, VERSION } from "./format.js";
import { readable, valueJson } from "./values.js";

/** Parents come first and children in their order, so that an import keeps that order. */
function withDescendants(storage: Storage, entities: EntityArray): Entity[] {
  const family = storage.components.byName.get(CHILD_OF.name);
  const downFrom = (roots: Iterable<Entity>) => {
    const all = new Set(roots);
    for (const it of all)
      if (family && isTarget(family, it))
        for (const child of lookUp(storage, "sources", it, family.info)) all.add(child);
    return all;
  };
  const all = downFrom(entities);
  return [...downFrom([...all].filter((it) => !all.has(family?.targetOf(it) as Entity)))];
}

function definitionJson({ kind, traits, fields }: ComponentInfo) {
  const types = fields.map(({ name, codec }) => [name, JSON.parse(typeTextOf(codec)) as Json]);
  return { kind, version: traits.version ?? 0, fields: Object.fromEntries(types) };
}

class Exporter {
  readonly infos = new Set<ComponentInfo>();
  readonly #ids: Map<unknown, number>;

  constructor(
    private readonly storage: Storage,
    entities: readonly Entity[],
  ) {
    this.#ids = new Map(entities.map((entity, at) => [entity, at + 1]));
  }

  readonly idOf = (entity: unknown): number | null => this.#ids.get(entity) ?? null;

  entityJson(entity: Entity): ExportedEntity {
    const items = itemsOf(this.storage, entity);
    const components = new Map<string, Json>();
    for (const item of items) {
      const { info, target } = item;
      if (info.traits.hidden || info.traits.transient || (target && !this.#ids.has(target)))
        continue;
      this.infos.add(info);
      const json = this.#itemJson(entity, item);
      if (target === 0 || info.traits.exclusive) components.set(info.name, json);
      else if (components.has(info.name)) (components.get(info.name) as Json[]).push(json);
      else components.set(info.name, [json]);
    }
    return {
      id: this.idOf(entity) as number,
      ...(items.some(({ info }) => info === DISABLED) && { disabled: true }),
      components: Object.fromEntries(components),
    };
  }

  #itemJson(entity: Entity, { info, target }: Item): Json {
    const state = this.storage.components.stateOf(info);
    if (state.objects) return readable(saveObject(info, state.objects.of(entity)));
    if (info.fields.length === 0) return target === 0 ? {} : this.idOf(target);
    const row = state.rowOf(entity, target);
    const copy = rowCode(info).copy(state.columns, row, undefined) as Record<string, unknown>;
    const values: Record<string, Json> = {};
    for (const { name, codec } of info.fields)
      values[name] = valueJson(codec, copy[name], this.idOf);
    return target === 0 ? values : { target: this.idOf(target), values };
  }
}

export function exportEntities(storage: Storage, asked: EntityArray): ExportedEntities {
  storage.mirror.checkOpen();
  for (const entity of asked) checkSpawned(storage, entity, "export");
  const all = withDescendants(storage, asked);
  const exporter = new Exporter(storage, all);
  const entities = storage.frozen(() => all.map((entity) => exporter.entityJson(entity)));
  const infos = [...exporter.infos].sort(byName);
  return {
    format: FORMAT,
    version: VERSION,
    definitions: Object.fromEntries(infos.map((info) => [info.name, definitionJson(info)])),
    roots: Array.from(asked, (entity) => exporter.idOf(entity) as number),
    entities,
  };
}
