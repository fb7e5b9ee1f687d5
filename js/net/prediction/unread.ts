// A confirmed spawn changes its handle in the client's world. Systems must not take that for news.
import type { LiveEventReader } from "../../changes/events.js";
import { LiveWalkable } from "../../query/query.js";
import type { Selection } from "../../query/selection.js";
import type { ComponentInfo } from "../../schema/info.js";
import type { Parts } from "../../world/parts.js";
import type { Row } from "../client/fields.js";
import { copyRow } from "../client/values.js";
import { renamedRow, rowOf } from "./poses.js";

/** What the systems had yet to read, just before the predicted entities were replaced. */
export class Unread {
  readonly #changes = new Map<Selection, ReadonlySet<number>>();
  readonly #events = new Map<ComponentInfo, Map<LiveEventReader, Row[]>>();

  constructor(private readonly parts: Parts) {
    const { systemList, readers } = parts.schedule;
    for (const { query } of systemList.all) {
      const selection = LiveWalkable.selectionOf(query);
      if (selection.shape.hasChanges) this.#changes.set(selection, new Set(selection.entities()));
    }
    for (const { events, subscription } of readers.list()) {
      if (events === undefined) continue;
      const [{ info }, rows] = [subscription.state, [] as Row[]];
      events.each((event) => rows.push(rowOf(info, event)));
      this.#events.set(info, (this.#events.get(info) ?? new Map()).set(events, rows));
    }
  }

  /** `successors` has the server's handle for each entity that was replaced, or 0. */
  restore(successors: ReadonlyMap<number, number>): void {
    for (const [selection, unread] of this.#changes) {
      const known = [...successors].filter(([old]) => !unread.has(old));
      const spurious = new Set(
        known.map(([old, now]) => (selection.shape.removals.length > 0 ? old : now)),
      );
      const { handles, count, lastValues } = selection.rows(true);
      const news = Float64Array.from(handles.subarray(0, count)).filter((it) => !spurious.has(it));
      selection.cursor.putBack(news, lastValues);
    }
    for (const [info, unread] of this.#events) this.#emitAgain(info, unread, successors);
  }

  /** Each reader's events are the last so many of the longest list. */
  #emitAgain(
    info: ComponentInfo,
    unread: ReadonlyMap<LiveEventReader, Row[]>,
    successors: ReadonlyMap<number, number>,
  ): void {
    const { world } = this.parts;
    const all = [...unread.values()].reduce((a, b) => (a.length > b.length ? a : b));
    all.forEach((row, at) => {
      const named = renamedRow(info, row, (it) => successors.get(it) ?? it);
      world.emit(info.definition as never, copyRow(info, named, world as never) as never);
      for (const [reader, { length }] of unread)
        if (at < all.length - length) reader.each(() => {});
    });
  }
}
