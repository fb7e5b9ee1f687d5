// A replica's state, with the versions of its recent ticks.

import { ChangeLog } from "./change-log.js";
import type { Definitions } from "./definitions.js";
import type { Raw, Row } from "./fields.js";
import { type Pairs, Scene, SINGLETONS, type Version } from "./moment.js";

/** Bounds the history of a server that sends many packets in one tick. */
const MAX_PACKETS_PER_TICK = 8;

/** What one packet does. */
export interface Update {
  readonly tick: number;
  /** Each has the version that it replaces as its `previous`. No slot has two. */
  readonly versions: Version[];
  /** The slots whose entity was despawned, of those that were emptied. */
  readonly despawned: Set<number>;
  /** Whether the past has nothing to do with it. */
  readonly isFresh: boolean;
}

function eachReference({ infos, data }: Version, visit: (target: number) => void): void {
  const inRaw = (raw: Raw): void => {
    if (typeof raw !== "number") for (const element of raw as Raw[]) inRaw(element);
    else if (raw !== 0) visit(raw);
  };
  infos.forEach(({ kind, fields }, at) => {
    const inRow = (row: Row) => {
      for (let i = 0; i < fields.length; i++) if (fields[i].codec.holdsEntities) inRaw(row[i]);
    };
    if (kind !== "relation") inRow(data[at] as Row);
    for (const [target, row] of kind === "relation" ? (data[at] as Pairs) : []) {
      visit(target);
      inRow(row);
    }
  });
}

/** Whether it differs from the version before in its entity, its parts or its pairs. */
export function isReshaped(version: Version): boolean {
  const { previous, infos, data } = version;
  if (previous?.handle !== version.handle || previous.infos !== infos) return true;
  for (let at = 0; at < infos.length; at++)
    if (data[at] !== previous.data[at] && infos[at].kind === "relation") return true;
  return false;
}

function hasNewReferences({ previous, infos, data }: Version): boolean {
  for (let at = 0; at < infos.length; at++) {
    if (data[at] === previous?.data[at]) continue;
    for (const { codec } of infos[at].fields) if (codec.holdsEntities) return true;
  }
  return false;
}

const isEntity = (version: Version | undefined) =>
  version !== undefined && version.handle !== 0 && version.slot !== SINGLETONS;

export class Present extends Scene {
  readonly changeLog = new ChangeLog();
  revision = 0;
  entityCount = 0;
  /** The updates that can be gone back to, oldest first, and the `structure` after each. */
  readonly history: (Update & { readonly structure: number })[] = [];
  readonly #bySlot = new Map<number, Version>();
  /** The slots whose pairs or refs name each entity, in view or not. */
  readonly #referrers = new Map<number, Set<number>>();

  constructor(
    readonly definitions: Definitions,
    private readonly historyTicks: number,
  ) {
    super();
  }

  get structure(): number {
    return this.changeLog.end;
  }

  get tick(): number {
    return this.history.at(-1)?.tick ?? 0;
  }

  at(slot: number): Version | undefined {
    return this.#bySlot.get(slot);
  }

  slots(): Iterable<number> {
    return this.#bySlot.keys();
  }

  referrers(target: number): Iterable<number> {
    return this.#referrers.get(target) ?? [];
  }

  commit(update: Update): void {
    for (const version of update.versions) {
      this.#bySlot.set(version.slot, version);
      if (isReshaped(version)) {
        this.#note(version);
        this.entityCount += Number(isEntity(version)) - Number(isEntity(version.previous));
        this.#relink(version);
      } else if (hasNewReferences(version)) this.#relink(version);
    }
    this.revision++;
    this.history.push({ ...update, structure: this.structure });
    this.changeLog.trim(this.entityCount);
    this.#forgetOld(update);
  }

  #note({ slot, handle, previous }: Version): void {
    const { changeLog } = this;
    changeLog.note(slot);
    if (handle === previous?.handle) return;
    // A pair is there only while its target is in view.
    for (const source of this.referrers(handle)) changeLog.note(source);
    for (const source of this.referrers(previous?.handle ?? 0)) changeLog.note(source);
  }

  #relink(version: Version): void {
    const { slot, previous } = version;
    const referrers = this.#referrers;
    if (previous !== undefined) {
      eachReference(previous, (target) => {
        const slots = referrers.get(target);
        if (slots?.delete(slot) && slots.size === 0) referrers.delete(target);
      });
    }
    eachReference(version, (target) => {
      referrers.set(target, (referrers.get(target) ?? new Set<number>()).add(slot));
    });
  }

  #forgetOld({ tick, isFresh }: Update): void {
    const { history, historyTicks } = this;
    const most = isFresh ? 1 : 1 + historyTicks * MAX_PACKETS_PER_TICK;
    while (
      history.length > most ||
      (history.length > 1 && history[1].tick <= tick - historyTicks)
    ) {
      history.shift();
      // Nothing before the oldest update can be asked for.
      for (const version of history[0].versions) {
        version.previous = undefined;
        if (version.handle === 0 && this.at(version.slot) === version)
          this.#bySlot.delete(version.slot);
      }
    }
  }
}
