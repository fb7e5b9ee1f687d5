// A replicator's native side, and its hold on the world.

import type { Subscription } from "../../changes/comparison.js";
import type { TrackedStorage } from "../../changes/tracked-storage.js";
import { addon, layout, type NativeReplicator } from "../../host/addon.js";
import { DISABLED } from "../../schema/define.js";
import { EcsError } from "../../schema/errors/index.js";
import type { ComponentInfo } from "../../schema/info.js";
import type { SpatialInfo } from "../../schema/spatial.js";
import { LiveIndex } from "../../spatial/live-index.js";
import type { Parts } from "../../world/parts.js";
import { type Config, formatsOf } from "./config.js";

/** Not the world's own, which must keep the moment at which a running system started. */
const indexes = new WeakMap<TrackedStorage, Map<SpatialInfo, LiveIndex>>();

function privateIndex(storage: TrackedStorage, info: SpatialInfo): LiveIndex {
  const all = indexes.get(storage) ?? new Map<SpatialInfo, LiveIndex>();
  const index = all.get(info) ?? new LiveIndex(storage, info);
  indexes.set(storage, all.set(info, index));
  return index;
}

export class Link {
  readonly storage: TrackedStorage;
  readonly native: NativeReplicator;
  readonly index: LiveIndex | undefined;
  isDisposed = false;
  readonly #subscriptions: Subscription[] = [];

  /** `origin` is where its counters start. */
  constructor({ storage, executor }: Parts, config: Config, origin: number) {
    const { components, comparison, mirror } = storage;
    const { owner, interest, steps, manifest } = config;
    this.storage = storage;
    mirror.checkOpen();
    for (const { info, key } of config.listed)
      for (const it of [info, key?.component, owner?.component]) if (it) components.stateOf(it);
    this.index = interest && privateIndex(storage, interest);
    const subscribe = (info: ComponentInfo, interest: number) => {
      const subscription = comparison.subscribe(components.stateOf(info), interest);
      this.#subscriptions.push(subscription);
      return subscription.id;
    };
    try {
      const listed = config.listed.map((it) => ({
        component: it.info.id,
        fields: formatsOf(it.info, steps),
        to: it.to,
        key: it.key?.id,
        subscription:
          it.info.kind === "event" ? subscribe(it.info, layout.interestBacklog) : undefined,
      }));
      const axes = interest?.axes.map(({ id }) => id) ?? [];
      const toOwners = config.listed.some(
        ({ info, to }) => info.kind === "event" && to === "owner",
      );
      const ownerSubscription =
        toOwners && owner ? subscribe(owner.component, layout.interestDeaths) : undefined;
      const described = {
        listed,
        axes,
        owner: owner?.id,
        ownerSubscription,
        disabled: DISABLED.id,
        manifest,
      };
      mirror.sync();
      this.native = new addon.Replicator(mirror.native, executor, described, origin);
    } catch (thrown) {
      this.#unsubscribe();
      throw thrown;
    }
  }

  checkOpen(): void {
    this.storage.mirror.checkOpen();
    if (this.isDisposed) throw new EcsError("INVALID_ARGUMENT", "the replicator has been disposed");
  }

  dispose(): void {
    this.isDisposed = true;
    this.#unsubscribe();
    this.native.dispose();
  }

  #unsubscribe(): void {
    for (const it of this.#subscriptions.splice(0)) this.storage.comparison.unsubscribe(it);
  }
}
