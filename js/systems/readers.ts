import type { Subscription } from "../changes/comparison.js";
import { LiveEventReader } from "../changes/events.js";
import { layout } from "../host/addon.js";
import { LiveWalkable } from "../query/query.js";
import type { Entity } from "../schema/entity.js";
import type { Bound } from "./binder.js";

/** What snapshots need to know of a reader's system. */
export interface ReaderRole {
  /** Whether the hash counts it. */
  readonly isFixed: boolean;
  /** Whether its system is not added, but run by one that is. */
  readonly isGuest: boolean;
  /** Whether a rollback takes it back. Otherwise it goes on from where it is. */
  readonly isRewound: boolean;
}

/** One of a system's positions among changes, removals or events. */
export interface SystemReader extends ReaderRole {
  readonly system: string;
  readonly subscription: Subscription;
  /** Tells apart a system's readers of one definition and interest. */
  readonly ordinal: number;
  readonly events?: LiveEventReader;
  /** There if it reads the removals of an object component that is saved. */
  readonly unseen?: Map<Entity, unknown>;
}

export const readerKey = (system: string, definition: string, interest: number, ordinal: number) =>
  JSON.stringify([system, definition, interest, ordinal]);

export const keyOf = ({ system, subscription: { state, interest }, ordinal }: SystemReader) =>
  readerKey(system, state.info.name, interest, ordinal);

export function readersOf({ system, query, scope }: Bound, role: ReaderRole): SystemReader[] {
  const { subscriptions: ofQuery, unseenObjects } = LiveWalkable.selectionOf(query).cursor;
  const events = [...scope.readers].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, it]) => it);
  const subscriptions = [...ofQuery, ...events.map(LiveEventReader.subscriptionOf)];
  return subscriptions.map((subscription, at) => {
    const { state, interest } = subscription;
    const alike = subscriptions.filter((it) => it.state === state && it.interest === interest);
    const isSaved = state.objects !== undefined && !state.info.traits.transient;
    return {
      ...role,
      system: system.name,
      subscription,
      ordinal: alike.indexOf(subscription),
      events: events[at - ofQuery.length],
      unseen: isSaved && interest === layout.interestBacklog ? unseenObjects : undefined,
    };
  });
}
