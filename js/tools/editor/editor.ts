// The editor compares instead of inverting. It copies an entity before a transaction first touches
// it, and the difference afterwards is the step. An undo is a transaction too, whose difference is
// the redo, and a failed one is taken back the same way. Despawns wait for the end, since only they
// cannot be taken back under the same handle. What observers do in answer is shown to the editor
// before it happens: structural changes as they pass the applier, and values through a copy of the
// rows that a callback opens for writing. While a patch is applied, or a restore tells of what it
// removes, the same two points mute them. Taking their changes back afterwards would set them off
// again, and could not bring back a handle. A log marks those commands, so a replay needs no
// editor.
import { EcsError, type World } from "../../index.js";
import { checkFunction, checkOptions, expected, show } from "../../schema/errors/index.js";
import { commandFailed, Outcome } from "../../timeline/commands/outcome.js";
import { partsOf } from "../../world/world.js";
import { applyPatch } from "./apply.js";
import { compare, Draft } from "./draft.js";
import { Fields } from "./fields.js";
import { Followers } from "./followers.js";
import { type Patch, rename } from "./patch.js";
import { runBody } from "./transaction.js";
import type { Edit, EditOptions, Editor, EditorOptions, Transaction } from "./types.js";
import { type Direction, UndoStack } from "./undo-stack.js";

const editOf = <Result>(outcome: Outcome<Result>): Edit<Result> => ({
  get status() {
    return outcome.status;
  },
  get result() {
    return outcome.result;
  },
  get done() {
    return outcome.done;
  },
});

/** One world's editor. */
export class LiveEditor {
  /** Its calls need no `this`, so that they can serve as handlers. */
  readonly face: Editor;
  readonly fields: Fields;
  readonly #world: World;
  readonly #steps: UndoStack;
  readonly #followers: Followers;
  readonly #waiting = new Set<Pick<Outcome<unknown>, "refuse">>();
  #draft: Draft | undefined;

  constructor(world: World, limits: Required<EditorOptions>) {
    const steps = new UndoStack(limits);
    this.#world = world;
    this.#steps = steps;
    this.face = Object.freeze<Editor>({
      transact: (body, options) => this.#transact(body, options),
      undo: () => this.#turn("undo"),
      redo: () => this.#turn("redo"),
      get canUndo() {
        return steps.undo.length > 0;
      },
      get canRedo() {
        return steps.redo.length > 0;
      },
      get undoLabels() {
        return steps.labels("undo");
      },
      get redoLabels() {
        return steps.labels("redo");
      },
      clear: () => steps.clear(),
      resolve: (entity) => steps.resolve(entity),
      field: (first: unknown, second?: unknown) => this.fields.handle(first, second) as never,
    });
    const followers = new Followers(world, (entity) => steps.successorOf(entity));
    this.#followers = followers;
    this.fields = new Fields(world, this.face, followers);
    const restored = () => {
      followers.restored();
      // The handles that a waiting function holds may go to other entities now.
      this.forget("NOT_ALLOWED_NOW", "restored");
    };
    partsOf(world).storage.listeners.add({ restored });
  }

  /** Drops the steps, and the edits that wait. */
  forget(code: EcsError["code"], happening: string): void {
    for (const outcome of this.#waiting)
      outcome.refuse(new EcsError(code, `the world was ${happening} before this edit's turn`));
    this.#waiting.clear();
    this.#steps.reset();
  }

  #transact<Result>(body: (it: Transaction) => Result, options: EditOptions = {}): Edit<Result> {
    checkFunction(body, "the first argument of transact");
    checkOptions(options, "an edit", ["label", "merge"]);
    const { label = "", merge } = options;
    if (typeof label !== "string") throw expected("label must be text", label);
    return this.#queue(label === "" ? "an edit" : `the edit ${show(label)}`, () => {
      const draft = this.#begin(false);
      const result = draft.witnessing(() => {
        const returned = runBody(draft, body);
        draft.finish();
        return returned;
      });
      this.#steps.add(draft.inverse(), { label, merge });
      return result;
    });
  }

  #turn(direction: Direction): Edit<boolean> {
    return this.#queue(`editor.${direction}()`, () => {
      const step = this.#steps[direction].at(-1);
      if (step === undefined) return false;
      this.#steps.turn(direction, step, this.#apply(step.patch).inverse());
      return true;
    });
  }

  #begin(isMuted: boolean): Draft {
    this.#draft = new Draft(this.#world, isMuted);
    return this.#draft;
  }

  #apply(patch: Patch): Draft {
    const draft = this.#begin(true);
    applyPatch(draft, patch, (renames) => {
      rename(patch, renames);
      this.#steps.rename(renames);
      this.#followers.rename(renames);
    });
    draft.finish();
    return draft;
  }

  #queue<Result>(name: string, work: () => Result): Edit<Result> {
    // An observer's commands wait in the queue, but those of a transaction's function would not.
    if (this.#draft?.isInCommand === false) {
      const message = "an edit cannot start inside a transaction: use the transaction's own calls";
      throw new EcsError("NOT_ALLOWED_NOW", message);
    }
    const outcome = new Outcome<Result>();
    if (partsOf(this.#world).storage.commandBuffer.reactions?.isMuted) {
      const message = "an observer cannot start an edit while one is undone, redone or taken back";
      outcome.refuse(new EcsError("NOT_ALLOWED_NOW", message));
    } else this.#world.commands.defer(() => this.#run(name, work, outcome));
    if (outcome.status === "pending") this.#waiting.add(outcome);
    return editOf(outcome);
  }

  /** What it throws, the queue reports. */
  #run<Result>(name: string, work: () => Result, outcome: Outcome<Result>): void {
    if (outcome.status !== "pending") return;
    this.#waiting.delete(outcome);
    try {
      // What observers make of earlier writes is no part of this edit.
      compare(this.#world);
      outcome.fulfil(work());
    } catch (thrown) {
      outcome.refuse(thrown);
      if (this.#draft !== undefined) this.#apply(this.#draft.inverse());
      if (!outcome.isWatched) throw commandFailed(`${name} was refused`, thrown);
    } finally {
      this.#draft = undefined;
    }
    this.fields.tell();
  }
}
