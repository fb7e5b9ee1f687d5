// Workers borrow a table by number. `postMessage` would copy the buffer, so each worker loads the
// addon and wraps the same allocation, which it then keeps valid. The world's thread only waits, so
// it outlives a body that hangs. A thread cannot be stopped at once, so after a failure the tables
// move to new blocks, and a straggler writes only to memory that nobody else will get.
import type { BackendRun } from "../../schema/api/world.js";
import { EcsError } from "../../schema/errors/index.js";
import { shutGates } from "./load-gate.js";
import { Member } from "./member.js";
import {
  BUSY,
  boardBytes,
  boardOver,
  DEAD,
  FAILED,
  type Failure,
  IDLE,
  type Job,
  type Order,
} from "./protocol.js";

/** Starting a thread and loading the addon has nothing to do with how long a body may take. */
const START_TIMEOUT = 30_000;
const CLOSE_TIMEOUT = 1000;

const because = (cause: unknown) => (cause instanceof Error ? ` (${cause.message})` : "");

/** A world's worker threads. */
export class Pool {
  readonly #members: Member[] = [];
  readonly #memory: SharedArrayBuffer;
  readonly #board: ReturnType<typeof boardOver>;
  #hasStarted = false;
  #closing: Promise<void> | undefined;

  constructor(
    readonly count: number,
    private readonly timeout: number,
  ) {
    this.#memory = new SharedArrayBuffer(boardBytes(count));
    this.#board = boardOver(this.#memory, count);
  }

  get isClosed(): boolean {
    return this.#closing !== undefined;
  }

  get isReady(): boolean {
    return this.#hasStarted && !this.isClosed;
  }

  async start(url: string): Promise<void> {
    const { count, timeout } = this;
    let cause: unknown;
    try {
      for (let index = 0; index < count; index++) {
        const onEnd = () => Atomics.store(this.#board.states, index, DEAD);
        this.#members.push(new Member(url, { index, count, timeout, memory: this.#memory }, onEnd));
      }
      const answers = await Promise.all(this.#members.map((it) => it.greets(START_TIMEOUT)));
      this.#hasStarted = answers.every(Boolean);
      if (this.#hasStarted) return;
      cause = this.#members[answers.indexOf(false)].error;
    } catch (thrown) {
      cause = thrown;
    }
    if (this.isClosed) throw new EcsError("WORLD_DISPOSED", "the world was disposed meanwhile");
    await this.#end((member) => member.terminate());
    const remedy =
      "workerUrl must name a module that imports this version's colonnade/workers/thread";
    const message = `a worker did not start from ${url}${because(cause)}: in a bundled program, ${remedy}`;
    throw new EcsError("WORKER_FAILED", message, { cause });
  }

  tell(order: Order): void {
    if (!this.isClosed) for (const member of this.#members) member.send(order);
  }

  /** Blocks until no worker is at work. It takes no rows itself, as it must outlive a body that hangs. */
  run(job: Job, run: BackendRun): void {
    const { nextRange, states } = this.#board;
    const began = performance.now();
    for (let at = 0; at < this.count; at++) {
      if (Atomics.compareExchange(states, at, IDLE, BUSY) === DEAD)
        this.#halt(run, at, "has ended");
    }
    Atomics.store(nextRange, 0, 0);
    this.tell(job);
    const timeLeft = () => began + this.timeout - performance.now();
    for (let at = 0; at < this.count; at++) {
      while (Atomics.load(states, at) === BUSY && timeLeft() > 0)
        Atomics.wait(states, at, BUSY, timeLeft());
      const state = Atomics.load(states, at);
      if (state !== BUSY && state !== DEAD) continue;
      // If this thread wakes late, a worker that hangs may have ended itself.
      const late = `gave no answer within the timeout of ${this.timeout} ms`;
      this.#halt(run, at, timeLeft() > 0 ? "has ended" : late);
    }
    this.#trace(run, began, performance.now());
    const failures = this.#members
      .filter((_, at) => Atomics.compareExchange(states, at, FAILED, IDLE) === FAILED)
      .map((member) => member.takeFailure() as Failure);
    // The error that one thread would have met first.
    if (failures.length > 0) throw failures.sort((a, b) => a.range - b.range)[0].thrown;
  }

  close(): Promise<void> {
    return this.#end((member) => member.close(CLOSE_TIMEOUT));
  }

  #end(how: (member: Member) => Promise<void>): Promise<void> {
    this.#closing ??= Promise.all(this.#members.map(how)).then(() => {});
    return this.#closing;
  }

  #halt(run: BackendRun, at: number, what: string): never {
    const cause = this.#members[at].takeFailure()?.thrown ?? this.#members[at].error;
    const { gates, states } = this.#board;
    shutGates(gates, (worker) => Atomics.load(states, worker) !== DEAD);
    void this.#end((member) => member.terminate());
    return run.halt(`worker ${at} ${what}${because(cause)}`, cause);
  }

  /** Threads' clocks are not exactly in step, so their times are kept within the wait for them. */
  #trace(run: BackendRun, began: number, ended: number): void {
    const { times } = this.#board;
    for (let at = 0; at < this.count; at++) {
      const duration = Math.min(times[2 * at + 1] - times[2 * at], ended - began);
      const start = Math.max(times[2 * at] - performance.timeOrigin, began);
      run.traceWork(`worker ${at}`, Math.min(start, ended - duration), duration);
    }
  }
}
