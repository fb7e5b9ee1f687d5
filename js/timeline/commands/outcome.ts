import { EcsError } from "../../schema/errors/index.js";

export const messageOf = (thrown: unknown) =>
  String((thrown as Error | undefined)?.message ?? thrown);

/** What the step throws for a refusal that nobody else hears of. */
export const commandFailed = (what: string, cause: unknown) =>
  new EcsError("COMMAND_FAILED", `${what}, and all else went on: ${messageOf(cause)}`, { cause });

/** What becomes of something that waits in the command queue. It is settled once. */
export class Outcome<Result> {
  status: "pending" | "applied" | "refused" = "pending";
  /** The result, or the error. */
  #value: unknown;
  /** Made on demand: a settled promise holds memory until a loop of steps yields. */
  #done: Promise<Result> | undefined;
  #wake: (() => void) | undefined;

  get result(): Result | undefined {
    return this.status === "applied" ? (this.#value as Result) : undefined;
  }

  get done(): Promise<Result> {
    this.#done ??= this.#promise();
    return this.#done;
  }

  /** Whether anyone has asked for `done`, and so will hear of a refusal. */
  get isWatched(): boolean {
    return this.#done !== undefined;
  }

  fulfil(result: Result): void {
    this.#settle("applied", result);
  }

  refuse(error: unknown): void {
    this.#settle("refused", error);
  }

  #settle(status: "applied" | "refused", value: unknown): void {
    this.status = status;
    this.#value = value;
    this.#wake?.();
  }

  #promise(): Promise<Result> {
    const done = new Promise<Result>((resolve, reject) => {
      this.#wake = () => (this.status === "applied" ? resolve : reject)(this.#value as Result);
    });
    if (this.status !== "pending") this.#wake?.();
    // A rejection that nobody awaits would end the process.
    done.catch(() => {});
    return done;
  }
}
