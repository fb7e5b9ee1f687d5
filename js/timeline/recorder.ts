import { addon, layout } from "../host/addon.js";
import type { RecordOptions } from "../schema/api/timeline.js";
import type { Bytes } from "../schema/bytes.js";
import { checkInteger, checkOptions } from "../schema/errors/index.js";
import type { Pass } from "../store/listeners.js";
import { PASS_CODES } from "./records.js";
import { written } from "./snapshot/bytes.js";

export function checkRecordOptions(options: RecordOptions): Required<RecordOptions> {
  checkOptions(options, "record", ["hashEvery", "maxBytes"]);
  const { hashEvery = 1, maxBytes = 2 ** 30 } = options;
  return {
    hashEvery: checkInteger(hashEvery, "hashEvery", 1, Number.MAX_SAFE_INTEGER),
    maxBytes: checkInteger(maxBytes, "maxBytes", 1, 2 ** 31),
  };
}

/** Writes one command log. */
export class Recorder {
  readonly #writer: InstanceType<typeof addon.LogWriter>;
  #length = 0;
  #ticks = 0;
  /** Whether a record was refused. Those after it would make no sense without it. */
  #isCut = false;
  #bytes: Bytes | undefined;

  constructor(
    tickSeconds: number,
    snapshot: Uint8Array,
    private readonly hash: () => bigint,
    private readonly options: Required<RecordOptions>,
  ) {
    this.#writer = new addon.LogWriter(tickSeconds, snapshot);
    this.noteHash();
  }

  get isFull(): boolean {
    return this.#isCut || this.#length > this.options.maxBytes;
  }

  noteHash(): void {
    this.push(layout.logHash, undefined, undefined, this.hash());
  }

  /** Once it is over, since nothing else is logged while it runs. */
  notePass(pass: Pass, dt: number, hasThrown: boolean): void {
    this.push(PASS_CODES[pass], undefined, pass === "frame" ? dt : undefined);
    if (hasThrown) this.push(layout.logThrew);
    if (pass !== "tick") return;
    if (++this.#ticks % this.options.hashEvery === 0 || this.isFull) this.noteHash();
  }

  finish(): Bytes {
    this.#bytes ??= written((out) => this.#writer.finish(out));
    return this.#bytes;
  }

  push(code: number, text?: string, dt?: number, hash?: bigint): void {
    if (this.#isCut) return;
    try {
      this.#length = this.#writer.push(code, text, dt, hash);
    } catch (thrown) {
      this.#isCut = true;
      throw thrown;
    }
  }
}
