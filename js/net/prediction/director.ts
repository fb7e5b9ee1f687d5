// Decides what each frame of a view has: which entities are in the present, and which moment the rest are at.
import type { Blender } from "../../model/blend.js";
import type { Entity } from "../../schema/entity.js";
import type { ComponentInfo } from "../../schema/info.js";
import { Between } from "../client/past.js";
import type { Present } from "../client/present.js";
import { Replica } from "../client/replica.js";
import { type Moment, SHARE_STEPS } from "../inputs/message.js";
import type { Identities } from "./identities.js";
import type { Poses } from "./simulation.js";
import { Stage } from "./stage.js";

/** Packets go on while no frames run, as in a hidden tab. */
const MAX_UNDRAWN = 1 << 16;

export class Director {
  readonly stage: Stage;
  /** That of the last frame. */
  moment: Moment = { from: 0, to: 0, share: 0 };
  readonly #served: Present;
  /** The server's entities that are shown in the present, or were and are still there in the past. */
  readonly #predicted = new Set<number>();
  /** Of the server's entities that have gone out of view alive, while the past may have them. */
  readonly #left = new Set<number>();
  #tilemaps = new Set<ComponentInfo>();
  #isFresh = false;

  constructor(
    replica: Replica,
    infos: readonly ComponentInfo[],
    blender: Blender,
    private readonly identities: Identities,
  ) {
    this.stage = new Stage(infos, blender);
    this.#served = Replica.partsOf(replica).present;
    Replica.partsOf(replica).listen((update, tilemaps) => {
      const { versions } = this.#served;
      for (const info of tilemaps) this.#tilemaps.add(info);
      if (this.#left.size > MAX_UNDRAWN + this.stage.present.entityCount) this.#forgetUnshown();
      this.#isFresh ||= update.isFresh;
      for (const version of update.emptied) {
        const entity = versions.handleOf(versions.previousOf(version));
        if (!update.despawned.has(versions.slotOf(version)))
          this.#left.add(identities.ofServer(entity));
      }
    });
  }

  show(
    tick: number,
    drawn: number,
    claimed: ReadonlySet<Entity>,
    poses: Poses,
    committed: () => void,
  ): void {
    const [served, predicted, identities] = [this.#served, this.#predicted, this.identities];
    this.moment = this.#momentAt(drawn);
    const { from, to, share } = this.moment;
    const past = new Between(served, from + share * (to - from));
    for (const entity of predicted)
      if (!claimed.has(entity as Entity) && (served.isAlive(entity) || !past.isAlive(entity)))
        predicted.delete(entity);
    for (const entity of claimed) predicted.add(entity);
    identities.keepConfirmed((entity) => served.isAlive(entity) || past.isAlive(entity));
    const [tilemaps, isFresh] = [this.#tilemaps, this.#isFresh];
    [this.#tilemaps, this.#isFresh] = [new Set(), false];
    const fateOf = (entity: number) => {
      if (identities.cancelled.has(entity)) return "cancelled";
      return this.#left.has(entity) ? "left" : "despawned";
    };
    const isPredicted = (entity: number) => predicted.has(entity);
    const rename = identities.hasAliases ? identities.ofServer : undefined;
    try {
      this.stage.show(
        { tick, past, isPredicted, rename, poses, fateOf, tilemaps, isFresh },
        committed,
      );
    } finally {
      identities.cancelled.clear();
      this.#forgetUnshown();
    }
  }

  #forgetUnshown(): void {
    for (const entity of this.#left)
      if (!this.stage.present.isAlive(entity)) this.#left.delete(entity);
  }

  /** Rounded as it travels, so that the server blends the very same. */
  #momentAt(drawn: number): Moment {
    const { history } = this.#served;
    const tick = Math.min(Math.max(drawn, history.oldestTick), history.newestTick);
    const from = history.asOf(tick)?.tick ?? tick;
    const to = history.tickAfter(from) ?? from;
    const steps = to > from ? Math.floor(((tick - from) / (to - from)) * SHARE_STEPS) : 0;
    return { from, to, share: steps / SHARE_STEPS };
  }
}
