// The inspector is polled. The page asks for what it shows, so a world that nobody looks at does no
// work, and no answer ever waits for a search: it gives the last result while the next is found in
// slices. Values travel as text, which the server parses by the field's type.
import type { Entity, World } from "../../index.js";
import { checkInteger } from "../../schema/errors/index.js";
import type { Editor } from "../editor/index.js";
import { Bandwidth } from "./bandwidth.js";
import { queueEdit } from "./edits.js";
import { Failures } from "./failures.js";
import { Listings, REST } from "./listings.js";
import { detailOf, rowOf, singletonsOf, tablesOf } from "./panels.js";
import { Pause } from "./pause.js";
import { Timings } from "./timings.js";

const PAGE_SIZE = 50;
/** The milliseconds that an edit waits for a running world's next tick. */
const TICK_PATIENCE = 250;

const numberIn = (query: URLSearchParams, name: string) =>
  checkInteger(Number(query.get(name) ?? 0), name, 0, Number.MAX_SAFE_INTEGER);

/** The answers to the page's requests. They come between ticks, as the world has the same thread. */
export class Session {
  /** Without one, it only looks. */
  editor: Editor | undefined;
  readonly pause: Pause;
  readonly #timings: Timings;
  readonly #failures: Failures;
  readonly #bandwidth: Bandwidth;
  readonly #listings: Listings;
  readonly #stopObserving: () => void;
  #tables: { view: ReturnType<typeof tablesOf>; until: number } | undefined;

  constructor(private readonly world: World) {
    this.pause = new Pause(world);
    this.#timings = new Timings(world);
    this.#failures = new Failures(world);
    this.#bandwidth = new Bandwidth(world);
    this.#listings = new Listings(world);
    this.#stopObserving = world.on("restore", () => this.#listings.clear());
  }

  state(query: URLSearchParams) {
    const { world, editor } = this;
    const selected = numberIn(query, "entity") as Entity;
    return {
      tick: world.tick,
      entities: world.entityCount,
      bytes: world.stats().bytes,
      status: this.pause.status,
      isReadOnly: editor === undefined,
      undo: editor?.undoLabels[0] ?? null,
      redo: editor?.redoLabels[0] ?? null,
      bars: this.#timings.after(numberIn(query, "after")),
      failures: this.#failures.list(),
      bandwidth: this.#bandwidth.view(),
      tables: this.#tablesPanel(),
      detail: selected
        ? detailOf(world, editor?.resolve(selected) ?? selected)
        : singletonsOf(world),
    };
  }

  entities(query: URLSearchParams) {
    const { world } = this;
    const search = query.get("search") ?? "";
    const scan = this.#listings.of(search);
    const isUpdating = this.#listings.isUpdating(search);
    const pages = Math.max(1, Math.ceil(scan.total / PAGE_SIZE));
    const page = Math.min(numberIn(query, "page"), pages - 1);
    const alive = scan.matches(page * PAGE_SIZE, PAGE_SIZE).filter((it) => world.isAlive(it));
    const rows = alive.map((entity) => rowOf(world, entity));
    const { total, progress, readings } = scan;
    return { total, progress, readings, isUpdating, page, pages, rows };
  }

  async act(editor: Editor, request: Record<string, unknown>): Promise<{ result?: unknown }> {
    const { action } = request;
    try {
      if (action !== "pause" && action !== "resume" && action !== "step")
        return { result: await this.#edit(editor, request) };
      this.pause[action]();
      return {};
    } finally {
      this.#listings.outdate();
      this.#tables = undefined;
    }
  }

  close(): void {
    this.#stopObserving();
    this.#listings.clear();
    this.#failures.stop();
    this.#timings.stop();
  }

  async #edit(editor: Editor, request: Record<string, unknown>): Promise<unknown> {
    const { world } = this;
    const edit = queueEdit(world, editor, request);
    const { done } = edit;
    if (world.isRunning) {
      await new Promise((resolve) => {
        const timer = setTimeout(resolve, TICK_PATIENCE);
        done.finally(() => clearTimeout(timer)).then(resolve, resolve);
      });
    }
    if (edit.status === "pending") this.pause.reporting(() => world.commands.flush());
    return done;
  }

  #tablesPanel() {
    const start = performance.now();
    if (this.#tables === undefined || start >= this.#tables.until) {
      const view = tablesOf(this.world);
      this.#tables = { view, until: start + (performance.now() - start) * REST };
    }
    return this.#tables.view;
  }
}
