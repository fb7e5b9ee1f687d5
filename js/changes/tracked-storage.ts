import { Storage } from "../store/storage.js";
import { Comparison } from "./comparison.js";

/** A world's storage, with what finds and dates its changes. */
export class TrackedStorage extends Storage {
  readonly comparison = new Comparison(this);
  /** Whether a log of format 1 is being replayed, whose world trimmed no slots and kept no changes. */
  replaysFormat1 = false;
  /** The moment of an event that is sent now, and the last that no rollback makes its reader repeat. See `src/store/changes/heard.rs`. */
  readonly moments = { now: 0, settled: Number.MAX_SAFE_INTEGER };
}
