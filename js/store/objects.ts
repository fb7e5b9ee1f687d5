import { type Entity, indexOf } from "../schema/entity.js";
import { EcsError, show } from "../schema/errors/index.js";
import type { ComponentInfo, Extra } from "../schema/info.js";
import { copyOfObject } from "../schema/saved-objects.js";
import { put } from "./mirror.js";

/** An object that is ready for an entity. Without `parameters` it is adopted. */
export interface Made {
  readonly instance: unknown;
  readonly parameters?: readonly unknown[];
}

/** Objects that a user has handed over or taken, and so may still hold, in whatever world. */
const adopted = new WeakSet<object>();

/** The objects of one object component in one world. The store knows the component as a tag. */
export class ObjectStore {
  /** By entity index. */
  readonly instances: unknown[] = [];
  /** For each reader of `removed`, the objects that it has not seen yet. */
  readonly lastValues = new Set<Map<Entity, unknown>>();
  readonly #parameters: (readonly unknown[] | undefined)[] = [];
  readonly #pool: unknown[] = [];

  constructor(private readonly info: ComponentInfo) {}

  of(entity: Entity): unknown {
    const index = indexOf(entity);
    return index < this.instances.length ? this.instances[index] : undefined;
  }

  /** How to come by an object like the entity's. */
  recipeOf(entity: Entity): Extra {
    // A restored object has no parameters, and must be copied as it would have been before.
    if (this.info.traits.save)
      return { info: this.info, instance: copyOfObject(this.info, this.of(entity)) };
    const parameters = this.#parameters[indexOf(entity)];
    return parameters
      ? { info: this.info, parameters }
      : { info: this.info, instance: this.of(entity) };
  }

  make({ instance, parameters = [] }: Extra): Made {
    if (instance !== undefined) return { instance };
    const { factory, reset } = this.info.traits;
    let pooled = this.#pool.pop();
    while (adopted.has(pooled as object)) pooled = this.#pool.pop();
    if (pooled !== undefined) reset?.(pooled, ...parameters);
    const made = pooled ?? factory?.(...parameters);
    if (Object(made) === made) return { instance: made, parameters };
    const message = `the factory of ${this.info.name} must return an object, but gave ${show(made)}`;
    throw new EcsError("INVALID_VALUE", message);
  }

  /** Returns whether it took the place of another object. */
  attach(entity: Entity, { instance, parameters }: Made): boolean {
    const old = this.of(entity);
    if (parameters === undefined && old !== instance) adopted.add(instance as object);
    if (old === instance) return false;
    if (old !== undefined) this.#recycle(old);
    put(this.instances, indexOf(entity), instance);
    put(this.#parameters, indexOf(entity), parameters);
    return old !== undefined;
  }

  /** Whoever took the object keeps it, so it must not go back to the pool. */
  disown(entity: Entity): void {
    adopted.add(this.of(entity) as object);
  }

  release(entity: Entity, retention: number): void {
    const instance = this.of(entity);
    if (instance === undefined) return;
    for (const unseen of this.lastValues) {
      // The store drops its backlog at this size too, and tells the reader.
      if (unseen.size > retention) unseen.clear();
      unseen.set(entity, instance);
    }
    if (this.lastValues.size === 0) this.#recycle(instance);
    this.instances[indexOf(entity)] = this.#parameters[indexOf(entity)] = undefined;
  }

  /** Lets go of every object, also those that readers have not seen, and adopts these instead. */
  replaceAll(entities: ArrayLike<number>, instances: readonly unknown[]): void {
    for (const unseen of this.lastValues) unseen.clear();
    this.instances.length = this.#parameters.length = 0;
    instances.forEach((instance, at) => {
      this.attach(entities[at] as Entity, { instance });
    });
  }

  emptyPool(): void {
    this.#pool.length = 0;
  }

  #recycle(instance: unknown): void {
    if (this.info.traits.reset && !adopted.has(instance as object)) this.#pool.push(instance);
  }
}
