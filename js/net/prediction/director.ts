// Decides what each frame of a view has: which entities are in the present, and which moment the rest are at.
import type { Blender } from "../../model/blend.js";
import type { Entity } from "../../schema/entity.js";
import type { ComponentInfo } from "../../schema/info.js";
import { Between } from "../client/past.js";
import type { Present } from "../client/present.js";
import { Replica } from "../client/replica.js";
import type { ReplicaPast } from "../client/types.js";
import { type Moment, SHARE_STEPS } from "../inputs/message.js";
import type { Identities } from "./identities.js";
import type { Poses } from "./poses.js";
import { Stage } from "./stage.js";

/** Packets go on while no frames run, as in a hidden tab. */
const MAX_UNDRAWN = 1 << 16;

export class Director {
  readonly stage: Stage;
  /** That of the last frame. */
  moment: Moment = { from: 0, to: 0, share: 0 };
  readonly #served: Present;
  /** The server's entities that the past leaves out, each with the last tick in which it was the peer's. */
  readonly #predicted = new Map<number, number>();
  /** Of the server's entities that have gone out of view alive, while the past may have them. */
  readonly #left = new Set<number>();
  #tilemaps = new Set<ComponentInfo>();
  #isFresh = false;

  constructor(
    replica: Replica,
    infos: readonly ComponentInfo[],
    blender: Blender,
    private readonly identities: Identities,
    isClaim: (past: ReplicaPast, entity: Entity) => boolean,
  ) {
    this.stage = new Stage(infos, blender);
    this.#served = Replica.partsOf(replica).present;
    Replica.partsOf(replica).listen((update, tilemaps) => {
      const { versions } = this.#served;
      for (const info of tilemaps) this.#tilemaps.add(info);
      if (this.#left.size > MAX_UNDRAWN + this.stage.present.entityCount) this.#forgetUnshown();
      if (update.isFresh) this.#predicted.clear();
      if (this.#predicted.size > MAX_UNDRAWN) this.#forgetPredicted();
      this.#isFresh ||= update.isFresh;
      let before: ReplicaPast | undefined;
      for (const version of update.emptied) {
        const entity = versions.handleOf(versions.previousOf(version));
        // It may have come and gone between two frames.
        before ??= replica.at(replica.tick);
        if (isClaim(before, entity as Entity)) this.#predicted.set(entity, replica.tick);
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
    this.#forgetPredicted();
    for (const entity of claimed) predicted.set(entity, served.tick);
    identities.keepConfirmed((it) => predicted.has(it) || served.isAlive(it) || past.isAlive(it));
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

  /** One that lived for less than the delay is yet to come in the past when it has died. */
  #forgetPredicted(): void {
    const served = this.#served;
    for (const [entity, tick] of this.#predicted)
      if (served.isAlive(entity) || tick < served.history.oldestTick)
        this.#predicted.delete(entity);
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
