// Works out what observers must hear of an update, before that is committed.
import type { Call, Observer } from "../../model/observer.js";
import type { ExitReason } from "../../schema/api/reader.js";
import type { Condition } from "../../schema/conditions.js";
import { versionMatches } from "./matches.js";
import { SceneState, SINGLETONS, type Version } from "./moment.js";
import { isReshaped, type Present, type Update } from "./present.js";
import { readTheSame } from "./values.js";

export interface Audience {
  readonly ofQueries: ReadonlySet<Observer>;
  /** The others, by the entity that they are tied to, or 0. */
  readonly byEntity: ReadonlyMap<number, ReadonlySet<Observer>>;
}

class Next extends SceneState {
  readonly versions = new Map<number, Version>();

  constructor(private readonly present: Present) {
    super();
  }

  at(slot: number): Version | undefined {
    return this.versions.get(slot) ?? this.present.at(slot);
  }
}

const filled = (version: Version | undefined) => (version?.handle ? version : undefined);

export class News {
  /** The calls to make while the old data can be read, and those for afterwards. */
  readonly before: Call[] = [];
  readonly after: Call[] = [];
  readonly despawned: number[] = [];
  readonly #next: Next;

  constructor(
    private readonly audience: Audience,
    private readonly present: Present,
    update: Update,
  ) {
    this.#next = new Next(present);
    // Refs and pairs read differently when their target comes or goes.
    const bystanders = new Set<number>();
    for (const version of update.versions) {
      const { slot, handle, previous } = version;
      this.#next.versions.set(slot, version);
      if (handle === previous?.handle) continue;
      for (const target of [handle, previous?.handle ?? 0])
        for (const referrer of present.referrers(target)) bystanders.add(referrer);
    }
    for (const version of update.versions) {
      const [was, is] = [filled(version.previous), filled(version)];
      const isBystander = bystanders.delete(version.slot);
      if (was?.handle === is?.handle) {
        if (is !== undefined) this.#compare(was, is, "changed", isBystander || isReshaped(version));
        continue;
      }
      const hasDied = update.despawned.has(version.slot) || (is !== undefined && !update.isFresh);
      if (was !== undefined) this.#compare(was, undefined, hasDied ? "despawned" : "left", true);
      if (is !== undefined) this.#compare(undefined, is, "changed", true);
    }
    for (const slot of bystanders)
      this.#compare(present.at(slot), present.at(slot), "changed", true);
  }

  /** Of one entity. `reason` is for whatever it stops matching. */
  #compare(was: Version | undefined, is: Version | undefined, reason: ExitReason, isDeep: boolean) {
    const { slot, handle } = (was ?? is) as Version;
    const { ofQueries, byEntity } = this.audience;
    if (slot === SINGLETONS) {
      for (const observer of byEntity.get(0) ?? []) this.#compareSingleton(observer, was, is);
      return;
    }
    if (reason === "despawned") this.despawned.push(handle);
    for (const observer of byEntity.get(0) ?? []) this.#compareParts(observer, was, is, isDeep);
    for (const observer of byEntity.get(handle) ?? []) {
      if (observer.event !== "despawn") this.#compareParts(observer, was, is, isDeep);
      else if (is === undefined) this.before.push([observer, [handle, reason]]);
    }
    for (const observer of isDeep ? ofQueries : []) {
      const condition = observer.condition as Condition;
      const did = was !== undefined && versionMatches(this.present, condition, was);
      if (did !== (observer.event === "exit")) continue;
      if (did === (is !== undefined && versionMatches(this.#next, condition, is))) continue;
      if (did) this.before.push([observer, [handle, reason]]);
      else this.after.push([observer, [handle]]);
    }
  }

  #compareSingleton(observer: Observer, was: Version | undefined, is: Version | undefined): void {
    const { info } = observer;
    if (info?.kind !== "singleton") return;
    const [old, row] = [was && this.present.row(was, info, 0), is && this.#next.row(is, info, 0)];
    const isSame =
      old && row ? readTheSame(info, old, row, [this.present, this.#next]) : old === row;
    if (!isSame) this.after.push([observer, [null]]);
  }

  #compareParts(
    observer: Observer,
    was: Version | undefined,
    is: Version | undefined,
    isDeep: boolean,
  ) {
    const { event } = observer;
    if (event === "change" ? !was || !is : !isDeep) return;
    // What is lost is looked for in the old version, and all else in the new.
    const [moment, version] = event === "remove" ? [this.present, was] : [this.#next, is];
    if (version === undefined) return;
    for (const info of version.infos) {
      if (observer.info !== undefined && observer.info !== info) continue;
      const isPair = info.kind === "relation";
      for (const target of isPair ? moment.targets(version, info) : [0]) {
        if (observer.target && observer.target !== target) continue;
        const old = was && this.present.row(was, info, target);
        const row = is && this.#next.row(is, info, target);
        const isNews =
          event === "change"
            ? old && row && !readTheSame(info, old, row, [this.present, this.#next])
            : !old !== !row;
        if (!isNews) continue;
        const parameters: unknown[] = [version.handle];
        if (observer.info === undefined) parameters.push(info.definition);
        if (isPair) parameters.push(target);
        (event === "remove" ? this.before : this.after).push([observer, parameters]);
      }
    }
  }
}
