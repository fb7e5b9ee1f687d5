import type { Edit } from "./types.js";

/** The editor's side of an `Edit`. */
export class Outcome<Result> {
  /** Whether anyone has asked for `done`, and so will hear of a refusal. */
  isWatched = false;
  readonly edit: Edit<Result>;
  #status: Edit["status"] = "pending";
  #value: unknown;
  #done: Promise<Result> | undefined;
  #wake = () => {};

  constructor() {
    const outcome = this;
    this.edit = {
      get status() {
        return outcome.#status;
      },
      get result() {
        return outcome.#status === "applied" ? (outcome.#value as Result) : undefined;
      },
      get done() {
        outcome.isWatched = true;
        outcome.#done ??= outcome.#promise();
        // A rejection that nobody awaits would end the process.
        outcome.#done.catch(() => {});
        return outcome.#done;
      },
    };
  }

  /** `value` is the result, or the error. */
  settle(status: "applied" | "refused", value: unknown): void {
    this.#status = status;
    this.#value = value;
    this.#wake();
  }

  #promise(): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#wake = () => (this.#status === "applied" ? resolve : reject)(this.#value as Result);
      if (this.#status !== "pending") this.#wake();
    });
  }
}
