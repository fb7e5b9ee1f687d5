// Chainable ways to say what the world's own calls say.

import type { EntityBuilder, EntityWrapper, Written } from "../schema/api/entities.js";
import type { ComponentEvent } from "../schema/api/query.js";
import type { Out, Read, Readable } from "../schema/api/reader.js";
import type { World } from "../schema/api/world.js";
import type { Entity } from "../schema/entity.js";
import { checkOneDefinition, EcsError, refuseExtra } from "../schema/errors/index.js";
import { findInfo, Packed, packedOf } from "../schema/info.js";
import { isHandle } from "../schema/relations.js";
import type { BundleLike, Carried, Pair } from "../schema/types.js";

export class Builder implements EntityBuilder {
  readonly #world: World;
  readonly #bundles: BundleLike[] = [];
  #isBuilt = false;

  constructor(world: World) {
    this.#world = world;
  }

  add(...bundles: BundleLike[]): this {
    if (this.#isBuilt) {
      const remedy = "use world.add on what build() gave, or a new builder";
      throw new EcsError("NOT_ALLOWED_NOW", `a builder takes no more after build(): ${remedy}`);
    }
    bundles.forEach(packedOf);
    this.#bundles.push(...bundles);
    return this;
  }

  build(extra?: unknown): Entity {
    if (extra instanceof Packed || findInfo(extra)) refuseExtra("build", "give it to add", extra);
    const entity = this.#world.spawn(...this.#bundles);
    this.#isBuilt = true;
    return entity;
  }
}

export class Wrapper implements EntityWrapper {
  readonly #world: World;

  constructor(
    world: World,
    readonly id: Entity,
  ) {
    this.#world = world;
  }

  get isAlive(): boolean {
    return this.#world.isAlive(this.id);
  }

  add(...bundles: BundleLike[]): this {
    this.#world.add(this.id, ...bundles);
    return this;
  }

  remove(...definitions: (Carried | Pair)[]): this {
    this.#world.remove(this.id, ...definitions);
    return this;
  }

  set<What extends Readable>(what: What, value: Written<What>): this {
    this.#world.set(this.id, what, value);
    return this;
  }

  get<What extends Readable>(what: What, out?: Out<What>): Read<What> {
    return this.#world.get(this.id, what, out);
  }

  has(definition: Carried | Pair, extra?: unknown, next?: unknown): boolean {
    checkOneDefinition("has", extra, next);
    return this.#world.has(this.id, definition);
  }

  on(event: ComponentEvent | "despawn", subject: unknown, observer?: unknown): () => void {
    if (event === "despawn") return this.#world.on(event, this.id, subject as () => void);
    return this.#world.on(event, subject as Pair, observer as () => void, { entity: this.id });
  }

  despawn(extra?: unknown): void {
    if (isHandle(extra) && extra !== this.id)
      refuseExtra("a wrapper's despawn", "it ends its own entity", extra);
    this.#world.despawn(this.id);
  }
}
