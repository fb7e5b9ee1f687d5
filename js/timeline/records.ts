// The records of a command log, as docs/reference/formats.md lists them.
import { addon, layout } from "../host/addon.js";
import type { Pass } from "../store/listeners.js";

export const PASS_CODES: Record<Pass, number> = {
  startup: layout.logStartup,
  tick: layout.logTick,
  skip: layout.logSkip,
  frame: layout.logFrame,
};

export const PASSES = new Map(
  Object.entries(PASS_CODES).map(([pass, code]) => [code, pass as Pass]),
);

export type LogRecord = { code: number; command?: string; dt?: number; hash?: bigint };

export function* recordsOf(bytes: Uint8Array): Generator<LogRecord> {
  for (let position = 0; ; ) {
    const batch = addon.logRecords(position, bytes);
    if (batch.codes.length === 0) return;
    const [commands, frames, hashes] = [
      batch.commands.values(),
      batch.frames.values(),
      batch.hashes.values(),
    ];
    for (const code of batch.codes) {
      if (code === layout.logCommand) yield { code, command: commands.next().value };
      else if (code === layout.logFrame) yield { code, dt: frames.next().value };
      else yield { code, hash: code === layout.logHash ? hashes.next().value : undefined };
    }
    position = batch.position;
  }
}
