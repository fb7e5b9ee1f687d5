export { host } from "./host/addon.js";
export type { ExecutorOptions, ExecutorStats } from "./host/executor.js";
export { Executor } from "./host/executor.js";
export type { BackendParameter, BackendSystem, Chunk } from "./schema/api/backend.js";
export type { CommandPort, Commands, SpawnTicket, WorldCommands } from "./schema/api/commands.js";
export type {
  Cursor,
  EntityBuilder,
  EntityList,
  EntityWrapper,
  Space,
  TilemapAccess,
  Written,
} from "./schema/api/entities.js";
export type { ExportedEntities, ExportedEntity } from "./schema/api/exported.js";
export type { Query, Reader, Walkable } from "./schema/api/query.js";
export type { KernelSpatial, RayHit, SearchOptions, Spatial } from "./schema/api/spatial.js";
export type { ColumnInfo, TableInfo } from "./schema/api/store.js";
export type {
  Difference,
  History,
  HistoryOptions,
  Past,
  Recording,
  RecordOptions,
  ReplayOptions,
  ReplayResult,
  RestoreOptions,
  SnapshotOptions,
} from "./schema/api/timeline.js";
export type { Backend, BackendBody, BackendRun, Plugin, WorldStats } from "./schema/api/world.js";
export * from "./schema/index.js";
export { Store } from "./store/public-store.js";
export { math } from "./systems/math.js";
export { connectCommands } from "./timeline/commands/connection.js";
export { diff } from "./timeline/snapshot/diff.js";
export type { WorldOptions } from "./world/options.js";
export { plugin } from "./world/plugins.js";
export { history, record, replay } from "./world/time-travel.js";
export { explain, World } from "./world/world.js";
