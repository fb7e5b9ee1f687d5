import { EcsError, type Entity, type World } from "../index.js";
import { checkFunction, checkOptions, expected } from "../schema/check.js";
import { applyPatch } from "./apply.js";
import { Draft } from "./draft.js";
import { Outcome } from "./edit.js";
import { Fields } from "./fields.js";
import { type Patch, rename } from "./patch.js";
import { type Direction, Steps } from "./steps.js";
import { runBody } from "./transaction.js";
import type { Edit, EditOptions, Editor, EditorOptions, Transaction } from "./types.js";

/** One world's editor. */
export class LiveEditor implements Editor {
  readonly #world: World;
  readonly #steps: Steps;
  readonly #fields: Fields;
  readonly #waiting = new Set<Pick<Outcome<unknown>, "settle">>();
  #draft: Draft | undefined;

  constructor(world: World, limits: Required<EditorOptions>) {
    this.#world = world;
    this.#steps = new Steps(limits);
    this.#fields = new Fields(world, this);
    world.on("restore", () => this.#steps.reset());
  }

  static settle(editor: LiveEditor): void {
    editor.#fields.tell();
  }

  static dispose(editor: LiveEditor): void {
    const error = new EcsError("WORLD_DISPOSED", "the world was disposed before this edit's turn");
    for (const outcome of editor.#waiting) outcome.settle("refused", error);
    editor.#waiting.clear();
    editor.#steps.reset();
  }

  get canUndo(): boolean {
    return this.#steps.undo.length > 0;
  }

  get canRedo(): boolean {
    return this.#steps.redo.length > 0;
  }

  get undoLabels(): string[] {
    return this.#steps.undo.map(({ label }) => label).reverse();
  }

  get redoLabels(): string[] {
    return this.#steps.redo.map(({ label }) => label).reverse();
  }

  transact<Result>(body: (it: Transaction) => Result, options: EditOptions = {}): Edit<Result> {
    checkFunction(body, "the first argument of transact");
    checkOptions(options, "an edit", ["label", "merge"]);
    const { label = "", merge } = options;
    if (typeof label !== "string") throw expected("label must be text", label);
    return this.#queue((draft) => {
      const result = runBody(draft, body);
      draft.finish();
      this.#steps.add(draft.inverse(), { label, merge });
      return result;
    });
  }

  undo(): Edit<boolean> {
    return this.#turn("undo");
  }

  redo(): Edit<boolean> {
    return this.#turn("redo");
  }

  clear(): void {
    this.#steps.clear();
  }

  resolve(entity: Entity): Entity {
    return this.#steps.resolve(entity);
  }

  field(first: unknown, second?: unknown): never {
    return this.#fields.handle(first, second) as never;
  }

  #turn(direction: Direction): Edit<boolean> {
    return this.#queue((draft) => {
      const step = this.#steps[direction].at(-1);
      if (step === undefined) return false;
      this.#apply(draft, step.patch);
      this.#steps.turn(direction, step, draft.inverse());
      return true;
    });
  }

  #apply(draft: Draft, patch: Patch): void {
    applyPatch(draft, patch, (renames) => {
      rename(patch, renames);
      this.#steps.rename(renames);
    });
    draft.finish();
  }

  #queue<Result>(work: (draft: Draft) => Result): Edit<Result> {
    // An observer's commands wait in the queue, but those of a transaction's function would not.
    if (this.#draft?.isInCommand === false) {
      const message = "an edit cannot start inside a transaction: use the transaction's own calls";
      throw new EcsError("NOT_ALLOWED_NOW", message);
    }
    const outcome = new Outcome<Result>();
    this.#world.commands.defer(() => this.#run(work, outcome));
    if (outcome.edit.status === "pending") this.#waiting.add(outcome);
    return outcome.edit;
  }

  /** What it throws, the queue reports. */
  #run<Result>(work: (draft: Draft) => Result, outcome: Outcome<Result>): void {
    const draft = new Draft(this.#world);
    this.#waiting.delete(outcome);
    this.#draft = draft;
    try {
      outcome.settle("applied", work(draft));
    } catch (thrown) {
      outcome.settle("refused", thrown);
      this.#draft = new Draft(this.#world);
      this.#apply(this.#draft, draft.inverse());
      if (!outcome.isWatched) throw thrown;
    } finally {
      this.#draft = undefined;
    }
    this.#fields.tell();
  }
}
