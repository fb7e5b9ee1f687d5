// The calls of a world. `schema/api/` has their types and says what each does.

import { emit, LiveEventReader } from "../changes/events.js";
import type { TrackedStorage } from "../changes/tracked-storage.js";
import { layout } from "../host/addon.js";
import { toEntityArray } from "../host/arrays.js";
import { type Observable, on } from "../model/observer.js";
import { LiveWalkable } from "../query/query.js";
import type { Schedule } from "../schedule/schedule.js";
import type { Cursor, EntityList } from "../schema/api/entities.js";
import type { StartOptions, System } from "../schema/api/schedule.js";
import type { Explanation } from "../schema/api/system.js";
import type { RestoreOptions, SnapshotOptions } from "../schema/api/timeline.js";
import type { World as PublicWorld } from "../schema/api/world.js";
import { CLAIM } from "../schema/claim.js";
import { Access, accessOf, isOfSingleton } from "../schema/conditions.js";
import { DISABLED } from "../schema/define.js";
import { asEntities, type Entity, type EntityArray, NOBODY } from "../schema/entity.js";
import {
  checkFunction,
  checkNoRange,
  checkOneDefinition,
  checkOneEntity,
  EcsError,
  expected,
  refuseExtra,
  tryEach,
  wantsDescendants,
} from "../schema/errors/index.js";
import {
  type ComponentInfo,
  carriedOf,
  FieldInfo,
  fieldOf,
  findInfo,
  infoOf,
  infoOfKind,
  type Kind,
  Packed,
} from "../schema/info.js";
import { Shape } from "../schema/shape.js";
import { SpatialInfo, spatialInfoOf } from "../schema/spatial.js";
import { systemInfoOf } from "../schema/system/system.js";
import type { Carried, Definition } from "../schema/types.js";
import { accessorsOf, cursorClass } from "../store/accessors.js";
import { changeMany, listAlive, spawnMany } from "../store/bulk.js";
import type { ComponentState } from "../store/component-state.js";
import { setDisabled } from "../store/disabling.js";
import { gather, scatter } from "../store/gather.js";
import { SAVE_HOOK } from "../store/mode.js";
import { lookUp } from "../store/pairs.js";
import { type Store, storeOf } from "../store/public-store.js";
import {
  add,
  changeAgain,
  despawn,
  insert,
  remove,
  resolveAdded,
  resolveRemoved,
  spawn,
  spawnAgain,
} from "../store/structure.js";
import { byName, itemsOf } from "../store/subject.js";
import { resetTilemap, tilemapOf } from "../store/tilemaps.js";
import { checkEntityFirst, get, markChanged, setField, setValues } from "../store/values.js";
import { exportEntities } from "../timeline/entities/export.js";
import { instantiate } from "./instantiate.js";
import { observableOf } from "./observable.js";
import type { WorldOptions } from "./options.js";
import { Parts } from "./parts.js";
import { Plugins, pluginName } from "./plugins.js";
import { searchesOf } from "./searches.js";
import { Builder, Wrapper } from "./wrappers.js";

const { opAdd, opDespawn, opRemove } = layout;

function cursorAccess(term: unknown): Access {
  const access = accessOf(term, "a cursor or an accessor");
  if (access.info.kind !== "object" && access.info.isCarried) return access;
  throw expected("a cursor takes a component or a pair that has fields", term, "INVALID_QUERY");
}

/** @internal */
export let partsOf: (world: PublicWorld) => Parts;

const WorldClass = class World implements PublicWorld {
  readonly #parts: Parts;
  readonly #storage: TrackedStorage;
  readonly #schedule: Schedule;
  #plugins: Plugins | undefined;
  #store: Store | undefined;
  #observable: Observable | undefined;

  static {
    partsOf = (world) => (world as World).#parts;
  }

  constructor(options: WorldOptions = {}) {
    this.#parts = new Parts(this, options);
    this.#storage = this.#parts.storage;
    this.#schedule = this.#parts.schedule;
  }

  // Entities

  get entityCount() {
    return this.#storage.entities.count - this.#parts.spaces.count;
  }

  spawn(...bundles: unknown[]) {
    // Spreading a rest parameter, unlike passing it on, lets V8 leave its array out.
    return (
      (bundles.length === 1 && spawnAgain(this.#storage, bundles[0])) ||
      spawn(this.#storage, ...bundles)
    );
  }

  spawnMany(count: number, ...bundles: unknown[]) {
    return spawnMany(this.#storage, count, bundles);
  }

  instantiate(prefab: Entity, extra?: unknown, next?: unknown) {
    if (Object(extra) === extra)
      refuseExtra("instantiate", "add to the copy that it returns", extra, next);
    return instantiate(this.#storage, prefab);
  }

  despawn(entity: Entity, extra?: unknown, next?: unknown) {
    if (extra !== undefined) checkOneEntity("despawn", extra, next);
    despawn(this.#storage, entity);
  }

  despawnMany(entities: EntityList) {
    changeMany(this.#storage, opDespawn, this.#listOf(entities), []);
  }

  add(entity: Entity, ...bundles: unknown[]) {
    if (bundles.length === 1 && changeAgain(this.#storage, opAdd, entity, bundles[0])) return;
    add(this.#storage, entity, ...bundles);
  }

  addMany(entities: EntityList, ...bundles: unknown[]) {
    changeMany(this.#storage, opAdd, this.#listOf(entities), resolveAdded(this.#storage, bundles));
  }

  insert(entity: Entity, ...bundles: unknown[]) {
    insert(this.#storage, entity, bundles);
  }

  remove(entity: Entity, ...definitions: unknown[]) {
    if (definitions.length === 1 && changeAgain(this.#storage, opRemove, entity, definitions[0]))
      return;
    remove(this.#storage, entity, ...definitions);
  }

  removeMany(entities: EntityList, ...definitions: unknown[]) {
    const list = this.#listOf(entities);
    changeMany(this.#storage, opRemove, list, resolveRemoved(this.#storage, definitions));
  }

  disable(entity: Entity, options?: unknown, next?: unknown) {
    setDisabled(this.#storage, entity, true, wantsDescendants("disable", options, next));
  }

  enable(entity: Entity, options?: unknown, next?: unknown) {
    setDisabled(this.#storage, entity, false, wantsDescendants("enable", options, next));
  }

  isDisabled(entity: Entity) {
    return this.#storage.components.stateOf(DISABLED).isOn(entity);
  }

  defer(callback: () => void) {
    checkFunction(callback, "the argument of defer");
    this.#storage.commandBuffer.defer(callback);
  }

  isAlive(entity: Entity) {
    return this.#storage.entities.slotOf(entity) >= 0;
  }

  has(entity: Entity, definition: unknown, extra?: unknown, next?: unknown) {
    if (extra !== undefined) checkOneDefinition("has", extra, next);
    const { components, extras } = carriedOf(definition);
    const target = extras.length > 0 ? extras[0].target : 0;
    return this.#storage.components.stateOf(components[0]).isOn(entity, target);
  }

  components(entity: Entity) {
    if (!this.isAlive(entity)) throw this.#storage.entities.notAlive(entity);
    const infos = new Set(itemsOf(this.#storage, entity).map(({ info }) => info));
    const shown = [...infos].filter(({ traits }) => !traits.hidden).sort(byName);
    return shown.map(({ definition }) => definition as Carried);
  }

  entity(...given: Entity[]) {
    if (given.length === 0) return new Builder(this) as never;
    this.#storage.entities.isAliveHandle(given[0]);
    return new Wrapper(this, given[0]) as never;
  }

  space(name: string) {
    return this.#parts.spaces.named(name);
  }

  spaceOf(entity: Entity) {
    return this.#parts.spaces.of(entity);
  }

  // Relations

  target(entity: Entity, relation: unknown) {
    return (this.#stateOf("relation", relation).targetOf(entity) as Entity) || null;
  }

  targets(entity: Entity, relation: unknown) {
    return lookUp(this.#storage, "targets", entity, infoOfKind("relation", relation));
  }

  sources(target: Entity, relation: unknown) {
    return lookUp(this.#storage, "sources", target, infoOfKind("relation", relation));
  }

  ancestors(entity: Entity, relation: unknown) {
    return lookUp(this.#storage, "ancestors", entity, infoOfKind("relation", relation));
  }

  descendants(entity: Entity, relation: unknown) {
    return lookUp(this.#storage, "descendants", entity, infoOfKind("relation", relation));
  }

  root(entity: Entity, relation: unknown) {
    if (!this.isAlive(entity)) throw this.#storage.entities.notAlive(entity);
    return this.ancestors(entity, relation).at(-1) ?? entity;
  }

  backrefs(target: Entity, field: unknown) {
    const { components, entities, mirror } = this.#storage;
    const { codec, component, id } = fieldOf(field);
    if (!codec.holdsEntities || !component.isCarried)
      throw expected("backrefs takes a component's field that holds t.ref()", field);
    components.stateOf(component);
    mirror.sync();
    return asEntities(mirror.native.backrefs(id, entities.isAliveHandle(target) ? target : 0));
  }

  // Values

  get(entity: unknown, what?: unknown, out?: unknown) {
    if (isOfSingleton(entity)) return get(this.#storage, NOBODY, entity, what, true) as never;
    return get(this.#storage, entity as Entity, what, out, true) as never;
  }

  tryGet(entity: Entity, what: unknown, out?: unknown) {
    return get(this.#storage, entity, what, out, false) as never;
  }

  set(entity: unknown, what: unknown, value?: unknown, extra?: unknown) {
    if (extra !== undefined) refuseExtra("set", "give several fields as one object", extra);
    if (isOfSingleton(entity)) this.set(NOBODY, entity, what);
    else if (what instanceof FieldInfo) setField(this.#storage, entity as Entity, what, value);
    else setValues(this.#storage, entity as Entity, what, value, false);
  }

  replace(entity: unknown, what?: unknown, values?: unknown) {
    if (isOfSingleton(entity)) this.replace(NOBODY, entity, what);
    else if (what instanceof FieldInfo)
      throw expected("replace takes a whole component (set takes a field)", what);
    else setValues(this.#storage, entity as Entity, what, values, true);
  }

  keep(entity: Entity, component: unknown) {
    const [state, instance] = [this.#stateOf("object", component), this.get(entity, component)];
    state.objects?.disown(entity);
    return instance;
  }

  take(entity: Entity, component: unknown) {
    const [state, instance] = [this.#stateOf("object", component), this.get(entity, component)];
    state.checkWritable(entity);
    state.objects?.disown(entity);
    remove(this.#storage, entity, component);
    return instance;
  }

  markChanged(entity: Entity, component: unknown) {
    checkEntityFirst(entity);
    const info = infoOf(component);
    if (info.kind !== "object" && info.kind !== "component")
      throw expected("markChanged takes an object component or a component with fields", component);
    markChanged(this.#storage, entity, info);
  }

  cursor(term: unknown, extra?: unknown, next?: unknown) {
    checkOneDefinition("cursor", extra, next);
    return this.#cursorFor(cursorAccess(term)) as never;
  }

  accessor(entity: Entity, term: unknown, extra?: unknown, next?: unknown) {
    checkOneDefinition("accessor", extra, next);
    const access = cursorAccess(term);
    const state = this.#storage.components.stateOf(access.info);
    // Those that a state keeps have the methods of the definition that the world met first.
    if (access.target !== 0 || state.info !== access.info)
      return this.#cursorFor(access).at(entity) as never;
    return accessorsOf(state, access.writable)(entity) as never;
  }

  singleton(singleton: unknown) {
    const access = new Access(infoOfKind("singleton", singleton), 0, true);
    return this.#cursorFor(access).at(NOBODY) as never;
  }

  tilemap(tilemap: unknown) {
    return tilemapOf(this.#stateOf("tilemap", tilemap), true) as never;
  }

  gather(entities: EntityList, field: unknown, out?: unknown) {
    return gather(this.#storage, this.#listOf(entities), fieldOf(field), out) as never;
  }

  scatter(entities: EntityList, field: unknown, values: unknown) {
    scatter(this.#storage, this.#listOf(entities), fieldOf(field), values);
  }

  resource(resource: unknown) {
    const info = this.#resourceInfo(resource);
    if (this.#parts.resources.has(info)) return this.#parts.resources.get(info) as never;
    const message = `this world has no ${info.name}: call setResource first`;
    throw new EcsError("MISSING_RESOURCE", message);
  }

  setResource(resource: unknown, value: unknown) {
    this.#parts.resources.set(this.#resourceInfo(resource), value);
  }

  hasResource(resource: unknown) {
    return this.#parts.resources.has(this.#resourceInfo(resource));
  }

  removeResource(resource: unknown) {
    this.#parts.resources.delete(this.#resourceInfo(resource));
  }

  // Queries and changes

  query(...terms: readonly unknown[]) {
    return this.#parts.queries.ofTerms(terms) as never;
  }

  reader(...terms: readonly unknown[]) {
    const info = terms.length === 1 ? findInfo(terms[0]) : undefined;
    if (info?.kind === "event") return new LiveEventReader(this.#storage, info) as never;
    return this.#parts.queries.reader(new Shape(terms)) as never;
  }

  emit(event: unknown, values?: unknown, extra?: unknown, next?: unknown) {
    if (Object(extra) === extra) refuseExtra("emit", "call it for each event", extra, next);
    emit(this.#storage, infoOfKind("event", event).bundle(values));
  }

  readonly on = (...[event, subject, observer, options]: unknown[]) => {
    this.#storage.mirror.checkOpen();
    this.#observable ??= observableOf(this.#parts);
    return on(this.#observable, [
      event,
      subject,
      this.#parts.binder.strictness.exempt(observer),
      options,
    ]);
  };

  flush() {
    const { commandBuffer, comparison, mode } = this.#storage;
    commandBuffer.defer(() =>
      mode.isUnlogged ? this.#parts.timeline.compare() : comparison.flush(),
    );
  }

  spatial(index: unknown) {
    return searchesOf(this.#parts, spatialInfoOf(index)) as never;
  }

  // Systems and time

  get schedule() {
    return this.#schedule.face;
  }

  get tick() {
    return this.#schedule.tick;
  }

  get tickRate() {
    return this.#schedule.clock.tickRate;
  }

  get alpha() {
    return this.#schedule.clock.alpha;
  }

  get droppedTime() {
    return this.#schedule.clock.droppedTime;
  }

  get isRunning() {
    return this.#schedule.loop.isRunning;
  }

  get commands() {
    return this.#parts.timeline.commands.face;
  }

  addSystems(...systems: unknown[]) {
    this.#schedule.systemList.add(systems.map(systemInfoOf));
  }

  removeSystems(...systems: unknown[]) {
    this.#schedule.systemList.remove(systems.map(systemInfoOf));
  }

  replaceSystem(next: unknown) {
    this.#schedule.replace(systemInfoOf(next));
  }

  runSystem(system: unknown, dt?: number) {
    const info = systemInfoOf(system);
    this.#schedule.runAlone(
      info,
      dt === undefined ? this.#schedule.clock.dt * info.placement.every : dt,
    );
  }

  step() {
    this.#schedule.step();
  }

  update(dt: number) {
    this.#schedule.update(dt);
  }

  start(options: StartOptions = {}) {
    this.#schedule.start(options);
  }

  stop() {
    return this.#schedule.loop.stop();
  }

  random(extra?: unknown, next?: unknown) {
    checkNoRange(extra, next);
    const { mirror, mode } = this.#storage;
    mirror.checkOpen();
    if (mode.isIn(SAVE_HOOK)) mode.checkWrite("a random number");
    if (mode.isUnlogged) this.#parts.timeline.recorder?.push(layout.logDraw);
    return this.#parts.random.next(this.tick);
  }

  snapshot(options: SnapshotOptions = {}) {
    return this.#parts.timeline.travel.snapshot(options);
  }

  restore(bytes: unknown, options: RestoreOptions = {}) {
    this.#parts.timeline.restore(bytes, options);
  }

  exportEntities(entities: EntityList) {
    return exportEntities(this.#storage, this.#listOf(entities));
  }

  importEntities(data: unknown, options: RestoreOptions = {}) {
    return this.#parts.timeline.importEntities(data, options);
  }

  hash() {
    return this.#parts.timeline.travel.saver.hash();
  }

  [CLAIM](entity: Entity) {
    return this.#parts.timeline.travel.lineage.claim(entity);
  }

  // The world itself

  get store() {
    this.#store ??= storeOf(this.#storage.mirror);
    return this.#store;
  }

  use(plugin: unknown) {
    this.#plugins ??= new Plugins(this, this.#storage);
    this.#plugins.use(plugin);
    return this as never;
  }

  hasPlugin(plugin: unknown) {
    const name = pluginName(plugin);
    return this.#plugins?.has(name) ?? false;
  }

  register(...definitions: unknown[]) {
    const infos = definitions.flatMap<ComponentInfo | SpatialInfo>((it) => {
      if (it instanceof Packed) return it.components;
      return it instanceof SpatialInfo ? it : infoOf(it);
    });
    for (const info of infos) {
      if (info instanceof SpatialInfo) this.#parts.indexes.register(info);
      else this.#storage.components.stateOf(info);
    }
  }

  definitions() {
    const shown = [...this.#storage.components.byName.values()].filter(
      (it) => !it.info.traits.hidden,
    );
    return shown.map(({ info }) => info.definition as Definition);
  }

  definition(name: string) {
    if (typeof name !== "string") throw expected("expected a definition's name", name);
    const info = this.#storage.components.byName.get(name)?.info;
    return info?.traits.hidden ? undefined : (info?.definition as Definition | undefined);
  }

  clear(extra?: unknown) {
    if (findInfo(extra)) refuseExtra("clear", "use despawnMany or removeMany with a query", extra);
    const storage = this.#storage;
    storage.check("clear");
    for (const { info } of storage.components.byName.values()) {
      if (info.kind === "singleton") this.replace(info.definition);
      else if (info.kind === "tilemap") resetTilemap(storage.components.stateOf(info));
    }
    changeMany(storage, opDespawn, listAlive(storage), []);
  }

  compact() {
    this.#storage.check("compact");
    this.#storage.mirror.compact();
    for (const { objects } of this.#storage.components.withObjects) objects?.emptyPool();
  }

  stats() {
    const { mirror } = this.#storage;
    mirror.sync();
    return {
      entities: this.entityCount,
      tables: mirror.tableCount,
      definitions: this.definitions().length,
      queries: this.#parts.queries.size,
      systems: this.#schedule.systemList.size,
      bytes: mirror.native.usedBytes(),
      viewsComputed: mirror.native.viewsComputed(),
    };
  }

  dispose() {
    const parts = () => [this.#schedule, this.#plugins, this.#parts];
    this.#storage.mode.whenIdle(() => tryEach(parts(), (part) => part?.dispose()));
  }

  [Symbol.dispose]() {
    this.dispose();
  }

  #listOf(entities: EntityList): EntityArray {
    if (!(entities instanceof LiveWalkable)) return toEntityArray(entities);
    if (LiveWalkable.selectionOf(entities).storage === this.#storage) return entities.entities();
    throw new EcsError("INVALID_ARGUMENT", "that query belongs to another world");
  }

  #stateOf(kind: Kind, definition: unknown): ComponentState {
    return this.#storage.components.stateOf(infoOfKind(kind, definition));
  }

  #cursorFor(access: Access): Cursor<object> {
    return new (cursorClass(access))(this.#storage.components.stateOf(access.info), access.target);
  }

  #resourceInfo(resource: unknown): ComponentInfo {
    this.#storage.mirror.checkOpen();
    return this.#stateOf("resource", resource).info;
  }
};

export type World = PublicWorld;
export const World: { new (options?: WorldOptions): World; prototype: World } = WorldClass;

/** @internal */
export function partsFor(call: string, world: World): Parts {
  if (!(world instanceof World)) throw expected(`${call} takes a world first`, world);
  return partsOf(world);
}

/** Tells whether a system was vectorised, and if not, why. */
export function explain(world: World, system: System): Explanation {
  return partsFor("explain", world).schedule.systemList.explain(systemInfoOf(system));
}
