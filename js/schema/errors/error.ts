import type { Entity } from "../phantom.js";

/** Stable across releases. `docs/reference/errors.md` says what each means. */
export type EcsErrorCode =
  | "ADDON_MISMATCH"
  | "ADDON_MISSING"
  | "ALREADY_PRESENT"
  | "BAD_PACKET"
  | "COMMAND_FAILED"
  | "CONNECTION_LOST"
  | "CORRUPT_STORE"
  | "DAMAGED_DATA"
  | "DEAD_ENTITY"
  | "DUPLICATE_NAME"
  | "ENTITY_LIMIT"
  | "GRAPH_CYCLE"
  | "HANDOVER_FAILED"
  | "INSPECTOR_FAILED"
  | "INTERNAL"
  | "INVALID_ARGUMENT"
  | "INVALID_DEFINITION"
  | "INVALID_QUERY"
  | "INVALID_VALUE"
  | "KERNEL_COMPILE"
  | "KERNEL_FAULT"
  | "MEMORY_LIMIT"
  | "MISSING_COMPONENT"
  | "MISSING_PLUGIN"
  | "MISSING_RESOURCE"
  | "NEWER_FORMAT"
  | "NOT_ALLOWED_NOW"
  | "NOT_SAVABLE"
  | "NOT_SETTLED"
  | "OBSERVER_FAILED"
  | "OUT_OF_MEMORY"
  | "PACKET_OUT_OF_ORDER"
  | "PLUGIN_FAILED"
  | "QUEUE_FULL"
  | "READER_OVERFLOW"
  | "READ_ONLY"
  | "RELATION_CYCLE"
  | "REPLAY_DIVERGED"
  | "REPLICA_MISMATCH"
  | "SCHEDULE_CYCLE"
  | "SNAPSHOT_MISMATCH"
  | "STALE_ACCESSOR"
  | "SYSTEM_FAILED"
  | "TICK_OUT_OF_RANGE"
  | "UNDECLARED_ACCESS"
  | "UNKNOWN_FIELD"
  | "UNKNOWN_PHASE"
  | "UNKNOWN_SYSTEM"
  | "UNRECORDED_WRITE"
  | "UNSUPPORTED_RUNTIME"
  | "WORKER_FAILED"
  | "WORLD_DISPOSED"
  | "WORLD_HALTED"
  | "WORLD_LOST";

const BRAND = Symbol.for("colonnade.EcsError");

/** Every failure of Colonnade. */
export class EcsError extends Error {
  readonly code: EcsErrorCode;
  /** The name of the system that failed, if one did. */
  declare system?: string;
  /** The first entity for which that system failed, where there is one. */
  declare entity?: Entity;
  /** The later errors of the same call, in order, if there were any. */
  declare suppressed?: Error[];

  constructor(code: EcsErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
  }
}
Object.defineProperties(EcsError.prototype, {
  name: { value: "EcsError", writable: true, configurable: true },
  [BRAND]: { value: true },
});

/** Unlike `instanceof`, this also holds across realms and copies of the package. */
export function isEcsError(value: unknown, code?: EcsErrorCode): value is EcsError {
  if (typeof value !== "object" || value === null || !(BRAND in value)) return false;
  return code === undefined || ("code" in value && value.code === code);
}
