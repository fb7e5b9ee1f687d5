export { connectCommands } from "./commands/connection.js";
export type { CommandPort, Commands, SpawnTicket, WorldCommands } from "./commands/types.js";
export type { History, HistoryOptions, Past } from "./history/types.js";
export type { Cursor } from "./native/accessors.js";
export type { ExecutorOptions, ExecutorStats } from "./native/executor.js";
export { Executor } from "./native/executor.js";
export type { ColumnInfo, TableInfo } from "./native/store.js";
export { Store } from "./native/store.js";
export type { Query, Reader, Walkable } from "./query/types.js";
export type {
  Backend,
  BackendBody,
  BackendParameter,
  BackendRun,
  BackendSystem,
  Chunk,
  ParallelBody,
} from "./schedule/backend-types.js";
export type {
  ChunksContext,
  ComponentAccess,
  EachContext,
  KernelContext,
  RelationAccess,
  RunContext,
  TagAccess,
  UsedQuery,
  UsedReader,
} from "./schedule/context-types.js";
export { anyMatch, everyNTicks, resourceEquals } from "./schedule/run-conditions.js";
export type {
  Phase,
  PhaseOptions,
  RunCondition,
  SetOptions,
  StartOptions,
  SystemSet,
  WorldSchedule,
} from "./schedule/schedule-types.js";
export { systemSet } from "./schedule/sets.js";
export { system } from "./schedule/system.js";
export type { Explanation, ParallelFunction, System, SystemOptions } from "./schedule/types.js";
export { query, reader } from "./schedule/uses.js";
export * from "./schema/index.js";
export { diff } from "./snapshot/diff.js";
export type { Difference, RestoreOptions, SnapshotOptions } from "./snapshot/types.js";
export type { KernelSpatial, RayHit, SearchOptions, Spatial } from "./spatial/types.js";
export type { Recording, RecordOptions, ReplayOptions, ReplayResult } from "./timeline/types.js";
export type { WorldOptions } from "./world/options.js";
export type { Plugin } from "./world/plugin-types.js";
export { plugin } from "./world/plugins.js";
export type { Space } from "./world/spaces.js";
export { history, record, replay } from "./world/time-travel.js";
export type { EntityList, WorldStats, Written } from "./world/types.js";
export { explain, World } from "./world/world.js";
export type { EntityBuilder, EntityWrapper } from "./world/wrappers.js";
