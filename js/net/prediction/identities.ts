// The handle by which a view knows each entity. A predicted spawn gets one of its own, and keeps it.
import { type Entity, INDEXES } from "../../schema/entity.js";
import { Roll } from "./roll.js";

/** They take the last indexes, which a server reaches only with nearly all that a world can hold. */
const ALIAS_INDEXES = 1 << 16;

export interface Spawn {
  readonly tick: number;
  readonly alias: Entity;
  /** Its handle in the client's world, in the ticks that ran last. */
  entity: Entity | undefined;
}

export class Identities {
  /** The predicted spawns that the server has not confirmed, by tick and then in order. */
  #spawns: Spawn[] = [];
  /** By the server's handles. */
  readonly #confirmed = new Map<number, Entity>();
  /** Aliases that the server never made, since the view was last drawn. */
  readonly cancelled = new Set<number>();
  /** The entities of the client's world that came from the server. It has made the others itself. */
  served = new Roll();
  #made = 0;

  get hasAliases(): boolean {
    return this.#confirmed.size > 0;
  }

  readonly ofServer = (entity: number): number => this.#confirmed.get(entity) ?? entity;

  /** What it has made for nobody has no name, since the server will give that another handle. */
  readonly ofWorld = (entity: number): number =>
    this.served.has(entity)
      ? this.ofServer(entity)
      : (this.#spawns.find((it) => it.entity === entity)?.alias ?? 0);

  get hasSpawns(): boolean {
    return this.#spawns.length > 0;
  }

  isConfirmed(entity: number): boolean {
    return this.#confirmed.has(entity);
  }

  /** The same tick and order as in an earlier run is the same entity. */
  noteSpawn(tick: number, entity: Entity): void {
    const known = this.#spawns.find((it) => it.tick === tick && it.entity === undefined);
    if (known !== undefined) known.entity = entity;
    else this.#spawns.push({ tick, alias: this.#newAlias(), entity });
    this.#spawns.sort((a, b) => a.tick - b.tick);
  }

  /** Those of the ticks that a packet settles. The later ones no longer have entities. */
  settle(tick: number): Spawn[] {
    for (const spawn of this.#spawns) if (spawn.tick > tick) spawn.entity = undefined;
    return this.#spawns.filter((it) => it.tick <= tick);
  }

  confirm(spawn: Spawn, entity: number): void {
    this.#confirmed.set(entity, spawn.alias);
  }

  dropUpTo(tick: number): void {
    this.#spawns = this.#spawns.filter((it) => it.tick > tick);
  }

  /** To be called when the ticks have run again. */
  cancelUnmade(): void {
    for (const { alias, entity } of this.#spawns)
      if (entity === undefined) this.cancelled.add(alias);
    this.#spawns = this.#spawns.filter((it) => it.entity !== undefined);
  }

  keepConfirmed(isKnown: (entity: number) => boolean): void {
    for (const entity of this.#confirmed.keys())
      if (!isKnown(entity)) this.#confirmed.delete(entity);
  }

  #newAlias(): Entity {
    const made = this.#made++;
    const generation = 1 + Math.floor(made / ALIAS_INDEXES);
    return (generation * INDEXES + INDEXES - 1 - (made % ALIAS_INDEXES)) as Entity;
  }
}
