// Makes a world hold what a replica does, under the same handles.
import type { AnyQuery } from "../../schema/api/reader.js";
import type { World } from "../../schema/api/world.js";
import { DISABLED } from "../../schema/define.js";
import type { Entity, EntityArray } from "../../schema/entity.js";
import type { ComponentInfo, FieldInfo } from "../../schema/info.js";
import { pairOf } from "../../schema/relations.js";
import type { Parts } from "../../world/parts.js";
import type { Part } from "../client/layouts.js";
import type { Present } from "../client/present.js";
import { Replica } from "../client/replica.js";
import { LAYOUT, SINGLETONS, slotOf, WORDS } from "../client/versions.js";

/** Free slots that are kept for predicted spawns. Any more would only have to be looked through. */
const SPARE_SLOTS = 64;

// Definitions are known only at run time here, where the public types have nothing to check.
const loose = (value: unknown) => value as never;

export class Follower {
  readonly #world: World;
  readonly #present: Present;
  readonly #queries = new Map<ComponentInfo, AnyQuery>();

  constructor(
    private readonly parts: Parts,
    private readonly replica: Replica,
    private readonly infos: readonly ComponentInfo[],
  ) {
    this.#world = parts.world;
    this.#present = Replica.partsOf(replica).present;
    for (const info of infos) parts.storage.components.stateOf(info);
  }

  /** The `predicted` entities go, though the server may have given their handles to others. */
  follow(predicted: Iterable<Entity>): void {
    this.#followEntities(predicted);
    for (const info of this.infos) {
      if (info.kind === "singleton") this.#followSingleton(info);
      else if (info.kind === "tilemap") this.#followTilemap(info);
      else if (info.kind === "relation") this.#followPairs(info);
      else if (info.kind !== "event") this.#followComponent(info);
    }
  }

  #followEntities(predicted: Iterable<Entity>): void {
    const [world, { replica }, { entities, components }] = [this.#world, this, this.parts.storage];
    const all = world.query().includeDisabled().entities();
    const gone = [...predicted];
    for (let at = 0; at < all.length; at++) if (!this.#present.isAlive(all[at])) gone.push(all[at]);
    if (gone.length > 0) world.despawnMany(gone);
    if (world.query().count < world.entityCount)
      for (const entity of all) if (components.stateOf(DISABLED).isOn(entity)) world.enable(entity);
    if (world.entityCount === replica.entityCount) return;
    const spare = entities.withdrawFree().slice(0, SPARE_SLOTS);
    const missing = replica
      .query()
      .entities()
      .filter((it) => !entities.isAlive(it));
    for (const entity of missing) entities.offer(entity as Entity);
    world.spawnMany(missing.length);
    for (const entity of spare) entities.offer(entity);
  }

  #followComponent(info: ComponentInfo): void {
    const [world, present, definition] = [this.#world, this.#present, loose(info.definition)];
    const query = this.#queries.get(info) ?? this.replica.query(definition);
    this.#queries.set(info, query);
    const entities = query.entities();
    const state = this.parts.storage.components.stateOf(info);
    const lacking: Entity[] = [];
    const versions = new Int32Array(entities.length);
    for (let at = 0; at < entities.length; at++) {
      versions[at] = present.at(slotOf(entities[at]));
      if (!state.isOn(entities[at])) lacking.push(entities[at]);
    }
    if (lacking.length > 0) world.addMany(lacking, definition);
    const holders = world.query(definition);
    if (holders.count > entities.length) {
      const losers = holders.entities().filter((it) => !present.has(present.find(it), info, 0));
      world.removeMany(losers as EntityArray, definition);
    }
    for (const field of info.fields) this.#followField(field, entities, versions);
  }

  #followField(field: FieldInfo, entities: EntityArray, versions: Int32Array): void {
    const [world, present] = [this.#world, this.#present];
    if (!field.codec.isSingle) {
      for (const it of entities)
        world.set(it, loose(field), loose(this.replica.get(it, loose(field))));
      return;
    }
    const values = new field.codec.Column(entities.length);
    const { cells } = present.versions;
    // Entities of one layout come in runs.
    for (let at = 0; at < versions.length; ) {
      const layout = cells[versions[at] + LAYOUT];
      const part = present.versions.layoutOf(versions[at]).partOf(field.component) as Part;
      const wire = part.fields[field.position];
      const start = WORDS + part.places[field.position];
      for (; at < versions.length && cells[versions[at] + LAYOUT] === layout; at++)
        values[at] = wire?.words
          ? wire.numberAt(cells, versions[at] + start)
          : (present.raw(versions[at], part, field.position) as number);
    }
    // A handle that is not in view may be a predicted entity's.
    for (let at = 0; field.codec.holdsEntities && at < values.length; at++)
      if (!present.isAlive(values[at])) values[at] = 0;
    world.scatter(entities, loose(field), values);
  }

  #followPairs(info: ComponentInfo): void {
    const [world, { replica }, relation] = [this.#world, this, loose(info.definition)];
    // Those that go come first, so that no cycle arises on the way.
    for (const source of world.query(relation).entities()) {
      const kept = replica.targets(source, relation);
      for (const target of world.targets(source, relation))
        if (!kept.includes(target)) world.remove(source, loose(pairOf(info, target)));
    }
    for (const source of replica.query(relation).entities()) {
      for (const target of replica.targets(source, relation)) {
        const pair = loose(pairOf(info, target));
        if (!world.has(source, pair)) world.add(source, pair);
        if (info.fields.length > 0) world.set(source, pair, loose(replica.get(source, pair)));
      }
    }
  }

  #followSingleton(info: ComponentInfo): void {
    if (!this.#present.has(this.#present.at(SINGLETONS), info, 0)) return;
    this.#world.set(loose(info.definition), loose(this.replica.get(loose(info.definition))));
  }

  #followTilemap({ definition }: ComponentInfo): void {
    this.#world.tilemap(loose(definition)).data.set(this.replica.tilemap(loose(definition)).data);
  }
}
