// Works out what observers must hear of an update, before that is committed.
import type { Call, Observer } from "../../model/observer.js";
import type { ExitReason } from "../../schema/api/reader.js";
import type { Condition } from "../../schema/conditions.js";
import type { Update } from "./history.js";
import { versionMatches } from "./matches.js";
import { isReshaped, type Present } from "./present.js";
import { SceneState } from "./scene.js";
import { readTheSame } from "./values.js";
import { NONE, SINGLETONS, type Version } from "./versions.js";

export interface Audience {
  readonly ofQueries: ReadonlySet<Observer>;
  /** The others, by the entity that they are tied to, or 0. */
  readonly byEntity: ReadonlyMap<number, ReadonlySet<Observer>>;
}

class Next extends SceneState {
  readonly bySlot = new Map<number, Version>();

  constructor(private readonly present: Present) {
    super(present.versions);
  }

  at(slot: number): Version {
    return this.bySlot.get(slot) ?? this.present.at(slot);
  }
}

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
    const { versions } = present;
    const filled = (version: Version) => (versions.handleOf(version) === 0 ? NONE : version);
    const all = [...update.filled, ...update.emptied];
    all.sort((a, b) => versions.slotOf(a) - versions.slotOf(b));
    // Refs and pairs read differently when their target comes or goes.
    const bystanders = new Set<number>();
    for (const version of all) {
      this.#next.bySlot.set(versions.slotOf(version), version);
      const handles = [versions.handleOf(version), versions.handleOf(versions.previousOf(version))];
      for (const target of handles[0] === handles[1] ? [] : handles)
        for (const referrer of present.referrers(target)) bystanders.add(referrer);
    }
    // So does a target's shape, to a query that asks about it.
    let reach = 0;
    for (const { condition } of audience.ofQueries) reach = Math.max(reach, condition?.reach ?? 0);
    if (reach > 0) {
      const reshaped = all
        .filter((it) => isReshaped(versions, it))
        .map((it) => versions.slotOf(it));
      for (const slot of present.withReferrers([...reshaped, ...bystanders], reach))
        bystanders.add(slot);
    }
    for (const version of all) {
      const [was, is] = [filled(versions.previousOf(version)), filled(version)];
      const slot = versions.slotOf(version);
      const isBystander = bystanders.delete(slot);
      if (versions.handleOf(was) === versions.handleOf(is)) {
        this.#compare(was, is, "changed", isBystander || isReshaped(versions, version));
        continue;
      }
      const hasDied = update.despawned.has(slot) || (is !== NONE && !update.isFresh);
      const fate = update.cancelled?.has(slot) ? "cancelled" : hasDied ? "despawned" : "left";
      if (was !== NONE) this.#compare(was, NONE, fate, true);
      if (is !== NONE) this.#compare(NONE, is, "changed", true);
    }
    for (const slot of bystanders)
      this.#compare(present.at(slot), present.at(slot), "changed", true);
  }

  /** Of one entity. `reason` is for whatever it stops matching. */
  #compare(was: Version, is: Version, reason: ExitReason | "cancelled", isDeep: boolean) {
    const { versions } = this.present;
    const [slot, handle] = [versions.slotOf(was || is), versions.handleOf(was || is)];
    const { ofQueries, byEntity } = this.audience;
    if (slot === SINGLETONS) {
      for (const observer of byEntity.get(0) ?? []) this.#compareSingleton(observer, was, is);
      return;
    }
    if (reason === "despawned" || reason === "cancelled") this.despawned.push(handle);
    for (const observer of byEntity.get(0) ?? []) this.#compareParts(observer, was, is, isDeep);
    for (const observer of byEntity.get(handle) ?? []) {
      if (observer.event !== "despawn") this.#compareParts(observer, was, is, isDeep);
      else if (is === NONE) this.before.push([observer, [handle, reason]]);
    }
    for (const observer of isDeep ? ofQueries : []) {
      const condition = observer.condition as Condition;
      const did = was !== NONE && versionMatches(this.present, condition, was);
      if (did !== (observer.event === "exit")) continue;
      if (did === (is !== NONE && versionMatches(this.#next, condition, is))) continue;
      if (did) this.before.push([observer, [handle, reason]]);
      else this.after.push([observer, [handle]]);
    }
  }

  #compareSingleton(observer: Observer, was: Version, is: Version): void {
    const { info } = observer;
    if (info?.kind !== "singleton") return;
    const [old, row] = [this.present.row(was, info, 0), this.#next.row(is, info, 0)];
    const isSame =
      old && row ? readTheSame(info, old, row, [this.present, this.#next]) : old === row;
    if (!isSame) this.after.push([observer, [null]]);
  }

  #compareParts(observer: Observer, was: Version, is: Version, isDeep: boolean) {
    const { event } = observer;
    if (event === "change" ? was === NONE || is === NONE : !isDeep) return;
    // What is lost is looked for in the old version, and all else in the new.
    const [state, version] = event === "remove" ? [this.present, was] : [this.#next, is];
    if (version === NONE) return;
    for (const info of state.versions.layoutOf(version).infos) {
      if (observer.info !== undefined && observer.info !== info.first) continue;
      const isPair = info.kind === "relation";
      for (const target of isPair ? state.targets(version, info) : [0]) {
        if (observer.target && observer.target !== target) continue;
        const old = this.present.row(was, info, target);
        const row = this.#next.row(is, info, target);
        const isNews =
          event === "change"
            ? old && row && !readTheSame(info, old, row, [this.present, this.#next])
            : !old !== !row;
        if (!isNews) continue;
        const parameters: unknown[] = [state.versions.handleOf(version)];
        if (observer.info === undefined) parameters.push(info.definition);
        if (isPair) parameters.push(target);
        (event === "remove" ? this.before : this.after).push([observer, parameters]);
      }
    }
  }
}
