import {
  MessageChannel,
  type MessagePort,
  receiveMessageOnPort,
  Worker,
} from "node:worker_threads";
import { FAREWELL, type Failure, GREETING, type Order, type WorkerData } from "./protocol.js";

/** One worker thread, as its pool sees it. */
export class Member {
  /** What ended it, if that was an error. */
  error: unknown;
  readonly #worker: Worker;
  readonly #failures: MessagePort;
  #isReady = false;
  #hasEnded = false;
  /** Given its next message, or nothing if it ends first. */
  #listener: ((message?: unknown) => void) | undefined;

  constructor(url: string, data: Omit<WorkerData, "failures">, onEnd: () => void) {
    const { port1, port2 } = new MessageChannel();
    this.#failures = port1;
    // A worker inherits flags such as --input-type, under which Node would refuse to run a file.
    const source = `import ${JSON.stringify(url)};`;
    this.#worker = new Worker(new URL(`data:text/javascript,${encodeURIComponent(source)}`), {
      workerData: { ...data, failures: port2 },
      transferList: [port2],
    });
    const end = () => {
      this.#hasEnded = true;
      onEnd();
      this.#listener?.();
    };
    this.#worker.on("message", (message) => this.#listener?.(message));
    this.#worker.on("exit", end);
    this.#worker.on("error", (error) => {
      this.error ??= error;
      end();
    });
  }

  /** Whether it has started in time. From then on it keeps no process alive. */
  async greets(timeout: number): Promise<boolean> {
    this.#isReady = (await this.#nextMessage(timeout)) === GREETING;
    this.#worker.unref();
    return this.#isReady;
  }

  send(order: Order): void {
    if (!this.#hasEnded) this.#worker.postMessage(order);
  }

  takeFailure(): Failure | undefined {
    return receiveMessageOnPort(this.#failures)?.message;
  }

  /** Lets it give its tables back first. */
  async close(timeout: number): Promise<void> {
    if (this.#isReady) {
      this.send({ kind: "close" });
      await this.#nextMessage(timeout, FAREWELL);
    }
    await this.terminate();
  }

  async terminate(): Promise<void> {
    this.#hasEnded = true;
    this.#failures.close();
    await this.#worker.terminate();
  }

  #nextMessage(timeout: number, wanted?: string): Promise<unknown> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, this.#hasEnded ? 0 : timeout);
      this.#listener = (message) => {
        if (wanted !== undefined && message !== wanted && !this.#hasEnded) return;
        clearTimeout(timer);
        resolve(message);
      };
    });
  }
}
