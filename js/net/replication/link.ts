// A replicator's native side, and its hold on the world.

import type { Subscription } from "../../changes/comparison.js";
import type { TrackedStorage } from "../../changes/tracked-storage.js";
import { addon, layout, type NativeReplicator } from "../../host/addon.js";
import type { Selection } from "../../query/selection.js";
import { DISABLED } from "../../schema/define.js";
import { EcsError } from "../../schema/errors/index.js";
import { type ComponentInfo, FieldInfo } from "../../schema/info.js";
import { CHILD_OF } from "../../schema/relations.js";
import { readBy, selectionOf } from "../../spatial/live-index.js";
import type { Parts } from "../../world/parts.js";
import { type Config, formatsOf, type Listed } from "./config.js";
import { WriteLog } from "./write-log.js";

/** The definitions that are sent, and those that decide who sees what. */
function sourcesOf({ listed, owner, mask, interest }: Config): ComponentInfo[] {
  const keys = [owner, mask, ...listed.map(({ key }) => key)];
  const keyed = keys.flatMap((it) => (it instanceof FieldInfo ? it.component : []));
  return [...listed.map(({ info }) => info), ...keyed, ...(interest ? readBy(interest) : [])];
}

const isAboutEntity = ({ to }: Listed) => to !== "all";

export class Link {
  readonly storage: TrackedStorage;
  readonly parts: Parts;
  readonly native: NativeReplicator;
  /** The entities that its spatial index holds. */
  readonly indexed: Selection | undefined;
  readonly writes: WriteLog;
  isDisposed = false;
  readonly #subscriptions = new Map<Subscription, Listed>();

  /** `origin` is where its counters start. */
  constructor(
    parts: Parts,
    readonly config: Config,
    origin: number,
  ) {
    const { storage, executor } = parts;
    const { components, mirror } = storage;
    const { owner, mask, interest, steps, manifest } = config;
    this.storage = storage;
    this.parts = parts;
    mirror.checkOpen();
    for (const info of sourcesOf(config)) components.stateOf(info);
    if (config.controls) components.stateOf(config.controls.info);
    this.writes = new WriteLog(storage, sourcesOf(config));
    this.indexed = interest && selectionOf(storage, interest);
    try {
      const listed = config.listed.map((it) => ({
        component: it.info.id,
        fields: formatsOf(it.info, steps),
        to: it.to,
        ownKey: it.ownKey?.id,
        key: it.key?.id,
        subscription: it.info.kind === "event" ? this.#subscribe(it) : undefined,
        isTilemap: it.info.kind === "tilemap",
        isPredicted: config.predicted.has(it.info),
      }));
      const described = {
        listed,
        interest: interest && {
          axes: interest.axes.map(({ id }) => id),
          radius: interest.radius?.id,
          cellSize: interest.cellSize,
          query: (this.indexed as Selection).native().id,
        },
        owner: owner === "ancestors" ? undefined : owner?.id,
        areAncestorsOwners: owner === "ancestors",
        mask: mask?.id,
        disabled: DISABLED.id,
        childOf: CHILD_OF.id,
        manifest,
      };
      mirror.sync();
      this.native = new addon.Replicator(mirror.native, executor, described, origin);
    } catch (thrown) {
      this.#letGo();
      throw thrown;
    }
  }

  checkOpen(): void {
    this.storage.mirror.checkOpen();
    if (this.isDisposed) throw new EcsError("INVALID_ARGUMENT", "the replicator has been disposed");
  }

  dispose(): void {
    this.isDisposed = true;
    this.#letGo();
    this.native.dispose();
  }

  #subscribe(listed: Listed): number {
    const state = this.storage.components.stateOf(listed.info);
    const subscription = this.storage.comparison.subscribe(state, layout.interestBacklog);
    this.#subscriptions.set(subscription, listed);
    state.witnesses += Number(isAboutEntity(listed));
    return subscription.id;
  }

  #letGo(): void {
    for (const [subscription, listed] of this.#subscriptions) {
      subscription.state.witnesses -= Number(isAboutEntity(listed));
      this.storage.comparison.unsubscribe(subscription);
    }
    this.#subscriptions.clear();
    this.indexed?.release();
  }
}
