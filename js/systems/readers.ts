import type { Subscription } from "../changes/comparison.js";
import { LiveEventReader } from "../changes/events.js";
import { LiveWalkable } from "../query/query.js";
import type { Entity } from "../schema/entity.js";
import type { Bound } from "./binder.js";
import type { SystemScope } from "./context.js";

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

const eventReadersOf = ({ readers }: SystemScope) =>
  [...readers].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, it]) => it);

export function readersOf({ system, query, scope }: Bound, role: ReaderRole): SystemReader[] {
  const { cursor } = LiveWalkable.selectionOf(query);
  const ofQuery = cursor.subscriptions;
  const events = eventReadersOf(scope);
  const subscriptions = [...ofQuery, ...events.map(LiveEventReader.subscriptionOf)];
  return subscriptions.map((subscription, at) => {
    const { state, interest } = subscription;
    const alike = subscriptions.filter((it) => it.state === state && it.interest === interest);
    return {
      ...role,
      system: system.name,
      subscription,
      ordinal: alike.indexOf(subscription),
      events: events[at - ofQuery.length],
      unseen: state.info.traits.transient ? undefined : cursor.unseenBy(subscription),
    };
  });
}

/** Gives a system the changes and events that wait for the one which it replaces. */
export function takeOverReaders(next: Bound, old: Bound): void {
  const [cursor, oldCursor] = [next, old].map(
    ({ query }) => LiveWalkable.selectionOf(query).cursor,
  );
  cursor.takeOver(oldCursor);
  const left = eventReadersOf(old.scope);
  for (const to of eventReadersOf(next.scope).map(LiveEventReader.subscriptionOf)) {
    const at = left.findIndex((it) => LiveEventReader.subscriptionOf(it).state === to.state);
    if (at < 0) continue;
    const [from] = left.splice(at, 1);
    LiveEventReader.putBack(from);
    next.scope.surroundings.storage.comparison.transfer(LiveEventReader.subscriptionOf(from), to);
  }
}
