import { layout, type NativeStore } from "../host/addon.js";
import { allocate, copyAs } from "../host/allocate.js";
import { asEntities, type Entity, type EntityArray } from "../schema/entity.js";
import { tryEach } from "../schema/errors/index.js";
import type { Packed } from "../schema/info.js";
import type { QueueTarget } from "./command-buffer.js";
import type { ComponentState } from "./component-state.js";
import type { List } from "./listeners.js";
import type { Made } from "./objects.js";
import { checkCycles, isTarget, withoutDeadPairs } from "./pairs.js";
import type { StoreParts } from "./parts.js";

const { opAdd, opDespawn, opRemove, opSpawn } = layout;
export const NO_BUNDLES: readonly Packed[] = [];

type Objects = [state: ComponentState, at: number, made: Made][];

const itemsOf = (bundles: readonly Packed[]) => new Int32Array(bundles.flatMap((it) => it.words));
const asArray = (list: List) =>
  (Array.isArray(list) ? copyAs(Float64Array, list) : list) as Float64Array;
const makesObjects = ({ extras }: Packed) => extras.some(({ info }) => info.kind === "object");

/** Applies a structural change now, with all that goes with it: pairs, objects and observers. */
export class Applier implements QueueTarget {
  /** Counts the changes that have gone through here. */
  writes = 0;
  /** For a queued pair that must not be dropped if its target dies first: makes one with a new target. */
  readonly renewals = new WeakMap<Packed, () => Packed>();
  /** For the bundles of a queued spawn: the entities that go if it is refused. */
  readonly companions = new WeakMap<readonly Packed[], readonly Entity[]>();
  /** The last error that came of settling a change, which was applied all the same. */
  #aftermath: { thrown: unknown; entity: Entity } | undefined = undefined;
  /** The mirror's version when a pair last went into the journal. */
  #pairsAt = -1;

  /** The entities of the add or the remove that is about to be written, while user code runs. */
  #changing: readonly Entity[] | Set<Entity> | undefined = undefined;

  /** Whether the store is listing the entities that it despawns. */
  #listsDespawned = false;
  #applyBuffered: ReturnType<NativeStore["bufferedApplier"]> | undefined;

  constructor(private readonly storage: StoreParts) {}

  /** Whether the store may apply changes by itself, if they have no observers. */
  get mayApplyInBulk(): boolean {
    const { commandBuffer, mirror, mode } = this.storage;
    return !mirror.eager && !mode.refusesWrites && commandBuffer.reactions === undefined;
  }

  /** To be called before it does so, and paired with `afterBulk`. */
  beforeBulk(mayDespawn: boolean): void {
    const { components, mirror, tell } = this.storage;
    mirror.sync();
    this.#listsDespawned =
      mayDespawn && (tell.despawned !== undefined || components.withObjects.length > 0);
    if (this.#listsDespawned) mirror.native.listDespawned();
    mirror.giveHeader();
  }

  afterBulk(hasMovedRows: boolean): void {
    const { components, mirror, tell } = this.storage;
    mirror.takeHeader();
    if (hasMovedRows) {
      mirror.version++;
      this.writes++;
    }
    const dead = this.#listsDespawned && !mirror.disposed ? mirror.native.takeDespawned() : null;
    if (dead === null) return;
    for (const state of components.withObjects) this.#releaseObjects(state, asEntities(dead));
    for (let at = 0; at < dead.length; at++) tell.despawned?.(dead[at] as Entity);
  }

  applyRecords(words: Int32Array, length: number): void {
    const { mirror } = this.storage;
    this.beforeBulk(true);
    try {
      this.#applyBuffered ??= mirror.native.bufferedApplier();
      this.#applyBuffered(words, length);
    } catch (thrown) {
      throw mirror.failure(thrown);
    } finally {
      this.afterBulk(true);
    }
  }

  /** Whether a despawn takes nothing but a record in the journal. */
  get despawnsPlainly(): boolean {
    const { cascading, withObjects } = this.storage.components;
    const { tell } = this.storage;
    const isWatched = tell.changing !== undefined || tell.despawned !== undefined;
    return !isWatched && cascading.length === 0 && withObjects.length === 0;
  }

  /** Whether a change to it has begun and is yet to be written. */
  isChanging(entity: Entity): boolean {
    if (this.#changing === undefined) return false;
    if (!(this.#changing instanceof Set)) this.#changing = new Set(this.#changing);
    return this.#changing.has(entity);
  }

  /** The entity of the change that has just thrown this, unless that was a refusal. */
  changedDespite(thrown: unknown): Entity | null {
    const aftermath = this.#aftermath;
    this.#aftermath = undefined;
    return aftermath !== undefined && aftermath.thrown === thrown ? aftermath.entity : null;
  }

  spawn(bundles: readonly Packed[]): Entity {
    const { entities, journal } = this.storage;
    const spawn = () => {
      const entity = entities.next();
      journal.write(opSpawn, entity, bundles);
      this.writes++;
      return [entities.take()];
    };
    return this.#spawnWith(1, bundles, spawn)[0];
  }

  spawnMany(count: number, bundles: readonly Packed[]): EntityArray {
    return this.#spawnWith(count, bundles, () => {
      const spawned = asEntities(allocate(Float64Array, count));
      this.storage.mirror.change((native) => native.spawnMany(itemsOf(bundles), spawned));
      return spawned;
    });
  }

  /** Adds or removes. Only adding minds a dead entity. */
  change(op: number, list: List, bundles: readonly Packed[]): void {
    const { storage } = this;
    if (op === opAdd) checkCycles(storage, list, bundles);
    storage.commandBuffer.reactions?.beforeChange(list);
    if (storage.tell.changing === undefined && !bundles.some(makesObjects)) {
      this.#write(op, list, bundles);
      return;
    }
    this.#hold(() => {
      const alive = this.#distinctAlive(list);
      const [objects, after] = this.#announce(op, alive, bundles);
      this.#write(op, list, bundles);
      for (const { extras } of op === opRemove ? bundles : NO_BUNDLES) {
        for (const { info } of extras)
          this.#releaseObjects(storage.components.stateOf(info), alive);
      }
      this.#attach(objects, alive);
      after();
      return list;
    });
  }

  despawn(roots: List): void {
    const { components, commandBuffer, tell } = this.storage;
    if (this.despawnsPlainly && commandBuffer.reactions === undefined) {
      this.#write(opDespawn, roots, NO_BUNDLES);
      return;
    }
    const doomed = this.#doomed(roots);
    commandBuffer.reactions?.beforeDespawn(doomed);
    const despawn = () => {
      const after = this.#tellOf(opDespawn, doomed, NO_BUNDLES);
      this.#write(opDespawn, doomed, NO_BUNDLES);
      for (const state of components.withObjects) this.#releaseObjects(state, doomed);
      for (let at = 0; tell.despawned && at < doomed.length; at++) tell.despawned(doomed[at]);
      after();
      return roots;
    };
    if (tell.changing === undefined) despawn();
    else this.#hold(despawn);
  }

  applyQueued(op: number, entity: Entity, queued: readonly Packed[]): void {
    const { commandBuffer, components, entities, journal } = this.storage;
    const isPlain =
      op === opDespawn ? this.despawnsPlainly : op !== opSpawn || !components.areAllObserved;
    if (isPlain && commandBuffer.reactions === undefined && journal.tryAppend(op, entity, queued)) {
      if (op === opDespawn) entities.release(entity);
      this.writes++;
    } else if (op === opDespawn) this.despawn([entity]);
    else this.#applyInFull(op, entity, queued);
  }

  #applyInFull(op: number, entity: Entity, queued: readonly Packed[]): void {
    const { storage } = this;
    if (op !== opSpawn) {
      this.change(op, [entity], op === opRemove ? queued : this.#withLiveTargets(queued));
      return;
    }
    let isWritten = false;
    try {
      const bundles = this.#withLiveTargets(queued);
      // Other changes in the queue may have made it a target already.
      checkCycles(storage, [entity], bundles);
      this.#spawnWith(1, bundles, () => {
        storage.journal.write(opSpawn, entity, bundles);
        isWritten = true;
        return [entity];
      });
    } finally {
      if (!isWritten) this.#takeBack(this.companions.get(queued) ?? [entity]);
    }
  }

  /** Those that were made go first, so that observers hear of each that a relation takes along. */
  #takeBack(spawns: readonly Entity[]): void {
    const made = spawns.filter((it) => this.storage.entities.tableOf(it) >= 0);
    try {
      if (made.length > 0) this.despawn(made);
    } finally {
      for (const entity of spawns) this.abandon(opSpawn, entity);
    }
  }

  abandon(op: number, entity: Entity): void {
    if (op !== opSpawn || this.storage.entities.slotOf(entity) < 0) return;
    this.#write(opDespawn, [entity], NO_BUNDLES);
    this.storage.tell.despawned?.(entity);
  }

  /** Runs the factories and the observers that come before a change. */
  #announce(op: number, alive: Entity[], bundles: readonly Packed[]) {
    const { mirror } = this.storage;
    this.#changing = alive;
    try {
      const objects = op === opAdd ? this.#makeObjects(alive, bundles) : [];
      // Observers must not be told of a change that is then refused.
      if (mirror.eager || alive.length > 1)
        mirror.change((native) => native.reserveMany(op, itemsOf(bundles), asArray(alive)));
      return [objects, this.#tellOf(op, alive, bundles)] as const;
    } finally {
      this.#changing = undefined;
    }
  }

  /** Tells of what is about to be lost. What it returns tells of what was gained. */
  #tellOf(op: number, list: List, bundles: readonly Packed[]): () => void {
    const afterwards: (() => void)[] = [];
    this.storage.tell.changing?.(op, list, bundles, afterwards);
    return () => tryEach(afterwards, (tell) => tell());
  }

  #withLiveTargets(bundles: readonly Packed[]): Packed[] {
    return bundles.map((packed) => {
      const left = withoutDeadPairs(this.storage, packed);
      return left === packed ? packed : (this.renewals.get(packed)?.() ?? left);
    });
  }

  #spawnWith<T extends List>(count: number, bundles: readonly Packed[], spawn: () => T): T {
    const { reactions } = this.storage.commandBuffer;
    const run = () => {
      const objects = this.#makeObjects({ length: count }, bundles);
      reactions?.beforeChange([]);
      const spawned = spawn();
      reactions?.afterSpawn(spawned, bundles);
      this.#notePairs(bundles);
      this.#attach(objects, spawned);
      this.#tellOf(opSpawn, spawned, bundles)();
      return spawned;
    };
    const callsUsers = this.storage.tell.changing !== undefined || bundles.some(makesObjects);
    return callsUsers ? this.#hold(run) : run();
  }

  /** Makes a change as an iteration. What the iteration's end throws is no refusal: the change is made by then. */
  #hold<T extends List>(change: () => T): T {
    const { commandBuffer } = this.storage;
    let changed: T;
    const outer = commandBuffer.begin();
    try {
      changed = change();
    } catch (thrown) {
      this.#aftermath = undefined;
      return commandBuffer.abort(outer, thrown);
    }
    try {
      commandBuffer.end(outer);
    } catch (thrown) {
      this.#aftermath = { thrown, entity: changed[0] };
      throw thrown;
    }
    return changed;
  }

  #write(op: number, list: List, bundles: readonly Packed[]): void {
    const { entities, journal, mirror } = this.storage;
    if (list.length === 1 && entities.slotOf(list[0]) >= 0) {
      journal.write(op, list[0], bundles);
      if (op === opDespawn) entities.release(list[0]);
      else this.#notePairs(bundles);
    } else {
      mirror.change((native) => native.changeMany(op, itemsOf(bundles), asArray(list)));
    }
    this.writes++;
  }

  #notePairs(bundles: readonly Packed[]): void {
    if (bundles.some(({ extras }) => extras.length > 0))
      this.#pairsAt = this.storage.mirror.version;
  }

  #distinctAlive(list: List): Entity[] {
    const distinct = list.length === 1 ? list : new Set(list);
    return [...distinct].filter((entity) => this.storage.entities.slotOf(entity) >= 0);
  }

  /** The live roots, and all that a relation despawns with them. */
  #doomed(roots: List): List {
    const { components, entities, mirror } = this.storage;
    if (roots.length === 1 && entities.slotOf(roots[0]) >= 0) {
      if (this.#pairsAt === mirror.version) mirror.sync();
      if (!components.cascading.some((state) => isTarget(state, roots[0]))) return roots;
    }
    mirror.sync();
    return asEntities(mirror.native.doomed(asArray(roots)));
  }

  /** Factories run before anything changes, so that one that throws refuses the call. */
  #makeObjects(
    list: { length: number; [at: number]: Entity },
    bundles: readonly Packed[],
  ): Objects {
    if (!bundles.some(makesObjects)) return [];
    const wanted = new Map<ComponentState, Packed["extras"][number]>();
    for (const extra of bundles.flatMap(({ extras }) => extras)) {
      const state = this.storage.components.stateOf(extra.info);
      const isBare = extra.instance === undefined && extra.parameters === undefined;
      if (state.objects !== undefined && !(isBare && wanted.has(state))) wanted.set(state, extra);
    }
    const made: Objects = [];
    for (const [state, extra] of wanted) {
      const objects = state.objects as NonNullable<typeof state.objects>;
      const keepsOwn = extra.instance === undefined && extra.parameters === undefined;
      for (let at = 0; at < list.length; at++) {
        const hasOwn = list[at] !== undefined && objects.of(list[at]) !== undefined;
        if (!(keepsOwn && hasOwn)) made.push([state, at, objects.make(extra)]);
      }
    }
    return made;
  }

  #attach(objects: Objects, list: List): void {
    for (const [state, at, made] of objects)
      if (state.objects?.attach(list[at], made)) state.writes?.mark(list[at]);
  }

  #releaseObjects({ objects }: ComponentState, list: List): void {
    for (let at = 0; objects && at < list.length; at++)
      objects.release(list[at], this.storage.retention);
  }
}
