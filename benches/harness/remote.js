import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

export class TimeLimitError extends Error {}

/** The runner's end of an entrant's process; entrant-process.js describes the protocol. */
export class Remote {
  #child;
  #lines;
  #closed;

  constructor([program, ...args]) {
    this.#child = spawn(program, args, {
      stdio: ["pipe", "pipe", "inherit"],
      env: { ...process.env, NODE_ENV: "production", NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1" },
    });
    this.#closed = new Promise((resolve) => {
      this.#child.on("close", (code, signal) => resolve(signal ?? `exit code ${code}`));
      this.#child.on("error", (error) => resolve(error.message));
    });
    // A broken pipe means that the process died, which `answer` reports with the reason.
    this.#child.stdin.on("error", () => {});
    this.#lines = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
  }

  async answer() {
    const { value, done } = await this.#lines.next();
    if (done) throw new Error(`its process ended (${await this.#closed})`);
    if (!Number.isFinite(Number(value))) throw new Error(`it answered "${value}"`);
    return Number(value);
  }

  async ask(command, limitSeconds) {
    this.#child.stdin.write(`${command}\n`);
    if (limitSeconds === undefined) return this.answer();

    let timer;
    const expiry = new Promise((_, reject) => {
      const error = new TimeLimitError(`over ${limitSeconds} s a round`);
      timer = setTimeout(reject, limitSeconds * 1000, error);
    });
    return Promise.race([this.answer(), expiry]).finally(() => clearTimeout(timer));
  }

  async stop() {
    this.#child.kill();
    await this.#closed;
  }
}
