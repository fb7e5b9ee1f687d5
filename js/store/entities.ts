// Handles are settled here, in the store's own memory and by the same rules as in its bulk calls.

import { layout } from "../host/addon.js";
import { type Entity, showEntity } from "../schema/entity.js";
import { EcsError, expected } from "../schema/errors/index.js";
import type { Mirror } from "./mirror.js";

const { maxGeneration, maxSlots, nowhere, slotGeneration, slotTable, slotWords } = layout;
const INDEX_MASK = maxSlots - 1;

export class Entities {
  constructor(
    private readonly mirror: Mirror,
    private readonly limit: number,
  ) {}

  get count(): number {
    return this.mirror.alive;
  }

  /** Where a live entity's slot starts in `mirror.slots`, and -1 for anything else. */
  slotOf(entity: unknown): number {
    if (typeof entity !== "number") return -1;
    const { slots } = this.mirror;
    const index = entity & INDEX_MASK;
    const slot = index * slotWords;
    if (slot >= slots.length) return -1;
    const generation = slots[slot + slotGeneration];
    return generation > 0 && generation * maxSlots + index === entity ? slot : -1;
  }

  isAlive(entity: unknown): boolean {
    return this.slotOf(entity) >= 0;
  }

  /** Whether it is dead, and no handle that is still to be given out. */
  hasDied(entity: number): boolean {
    const { firstGeneration, slots, usedSlots } = this.mirror;
    const index = entity & INDEX_MASK;
    const next = index < usedSlots ? slots[index * slotWords + slotGeneration] : firstGeneration;
    return next === 0 || entity < Math.abs(next) * maxSlots + index;
  }

  /** A live entity's table, and a negative number for anything else or a spawn that is queued. */
  tableOf(entity: unknown): number {
    this.mirror.sync();
    const slot = this.slotOf(entity);
    return slot < 0 ? nowhere : this.mirror.slots[slot + slotTable];
  }

  /** For calls that pass over a dead entity, but not over what never was one. */
  isAliveHandle(entity: unknown): boolean {
    if (this.slotOf(entity) >= 0) return true;
    if (typeof entity !== "number") throw this.notAlive(entity);
    return false;
  }

  notAlive(entity: unknown): EcsError {
    this.mirror.checkOpen();
    if (typeof entity !== "number") return expected("expected an entity", entity);
    const message = `${showEntity(entity)} is not alive in this world: check isAlive first`;
    return new EcsError("DEAD_ENTITY", message);
  }

  hasCapacity(count: number): boolean {
    const { alive, freeCount, freeRing, usedSlots } = this.mirror;
    return count <= freeCount + freeRing.length - usedSlots && alive + count <= this.limit;
  }

  /** Makes sure that `count` more entities can be spawned. */
  reserve(count: number): void {
    if (!this.hasCapacity(count)) this.#grow(count);
  }

  /** The handle that `take` will bring to life. */
  next(): Entity {
    this.reserve(1);
    const { mirror } = this;
    const { slots, freeRing } = mirror;
    if (mirror.freeCount > 0) {
      const index = freeRing[mirror.freeHead];
      return (-slots[index * slotWords + slotGeneration] * maxSlots + index) as Entity;
    }
    const index = mirror.usedSlots;
    slots[index * slotWords + slotTable] = nowhere;
    return (mirror.firstGeneration * maxSlots + index) as Entity;
  }

  /** As `next` and then `take`, where there is capacity. */
  takeNext(): Entity {
    const { mirror } = this;
    if (mirror.freeCount === 0) mirror.slots[mirror.usedSlots * slotWords + slotTable] = nowhere;
    return this.take();
  }

  take(): Entity {
    const { mirror } = this;
    const { slots, freeRing } = mirror;
    let index = mirror.usedSlots;
    let generation = mirror.firstGeneration;
    if (mirror.freeCount > 0) {
      index = freeRing[mirror.freeHead];
      generation = -slots[index * slotWords + slotGeneration] | 0;
      mirror.freeCount--;
      mirror.freeHead = (mirror.freeHead + 1) & (freeRing.length - 1);
    } else {
      mirror.usedSlots++;
    }
    slots[index * slotWords + slotGeneration] = generation;
    mirror.alive++;
    return (generation * maxSlots + index) as Entity;
  }

  /** The entity must be alive. A slot that runs out of generations is never used again. */
  release(entity: Entity): void {
    const { mirror } = this;
    const { slots, freeRing } = mirror;
    const index = entity & INDEX_MASK;
    const at = index * slotWords + slotGeneration;
    mirror.alive--;
    if (slots[at] >= maxGeneration) {
      slots[at] = 0;
      return;
    }
    slots[at] = -(slots[at] + 1);
    mirror.freeRuns++;
    freeRing[(mirror.freeHead + mirror.freeCount++) & (freeRing.length - 1)] = index;
  }

  /** For a world that follows another's handles: takes all free slots out of use, and gives their next handles. */
  withdrawFree(): Entity[] {
    const { mirror } = this;
    mirror.sync();
    const { slots, freeRing, freeHead } = mirror;
    const handles = Array.from({ length: mirror.freeCount }, (_, at) => {
      const index = freeRing[(freeHead + at) & (freeRing.length - 1)];
      const generation = -slots[index * slotWords + slotGeneration];
      slots[index * slotWords + slotGeneration] = 0;
      return (generation * maxSlots + index) as Entity;
    });
    mirror.freeCount = 0;
    mirror.touch();
    return handles;
  }

  /** Queues a handle to be given out, unless its slot is in use or free already. */
  offer(entity: Entity): void {
    const [{ mirror }, index] = [this, entity & INDEX_MASK];
    if (index >= mirror.freeRing.length)
      this.#grow(mirror.freeCount + index + 1 - mirror.usedSlots);
    const { slots, freeRing } = mirror;
    for (; mirror.usedSlots <= index; mirror.usedSlots++) {
      slots[mirror.usedSlots * slotWords + slotGeneration] = 0;
      slots[mirror.usedSlots * slotWords + slotTable] = nowhere;
    }
    if (slots[index * slotWords + slotGeneration] !== 0) return;
    slots[index * slotWords + slotGeneration] = -Math.floor(entity / maxSlots);
    mirror.freeRuns++;
    freeRing[(mirror.freeHead + mirror.freeCount++) & (freeRing.length - 1)] = index;
    mirror.touch();
  }

  /** Lets go of the slots of a peak. It decides handles, so only a tick's end may call it. */
  trim(): void {
    if (this.mirror.freeCount > layout.spareSlots) this.mirror.look(this.#trim);
  }

  readonly #trim = () => this.mirror.native.trimSlots();

  #grow(count: number): void {
    this.mirror.change((native) => native.reserveEntities(count));
  }
}
