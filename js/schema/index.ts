export type { ParallelBody } from "./api/backend.js";
export type {
  Accumulator,
  ChunksContext,
  ComponentAccess,
  EachContext,
  KernelContext,
  RelationAccess,
  RunContext,
  TagAccess,
  UsedQuery,
  UsedReader,
} from "./api/context.js";
export type {
  AnyQuery,
  EventReader,
  ExitReason,
  Read,
  ReadonlyQuery,
  ReadonlyTilemap,
  WorldReader,
} from "./api/reader.js";
export type {
  DisableOptions,
  Phase,
  PhaseOptions,
  StartOptions,
  System,
  SystemSet,
} from "./api/schedule.js";
export type { Store } from "./api/store.js";
export type { Explanation, ParallelFunction, SystemOptions } from "./api/system.js";
export type { RunCondition, SetOptions, World, WorldSchedule } from "./api/world.js";
export type {
  Description,
  FieldDescription,
  ObjectComponentOptions,
  OldValues,
  StorageOptions,
} from "./definitions.js";
export {
  component,
  describe,
  event,
  objectComponent,
  resource,
  singleton,
  tag,
  template,
} from "./definitions.js";
export type { Entity, EntityArray } from "./entity.js";
export { generationOf, indexOf } from "./entity.js";
export type { EcsErrorCode } from "./errors/error.js";
export { EcsError, isEcsError } from "./errors/error.js";
export type { TypeDescription } from "./fields/description.js";
export type { FieldType, ValueColumn } from "./fields/types.js";
export { t } from "./fields/types.js";
export { ChildOf, IsA, relation } from "./relations.js";
export type { SpatialIndex, SpatialIndexOptions } from "./spatial.js";
export { spatialIndex } from "./spatial.js";
export { anyMatch, everyNTicks, resourceEquals } from "./system/run-conditions.js";
export { systemSet } from "./system/sets.js";
export { system } from "./system/system.js";
export { accumulate, query, reader } from "./system/uses.js";
export type {
  AccessorsOf,
  Change,
  ColumnsOf,
  FilterLike,
  Optional,
  Removed,
  Term,
  Write,
} from "./terms.js";
export {
  added,
  and,
  changed,
  has,
  hierarchy,
  includeDisabled,
  not,
  optional,
  or,
  related,
  removed,
  sortBy,
  where,
  withTarget,
  write,
} from "./terms.js";
export { tilemap } from "./tilemap.js";
export type {
  Accessor,
  AccessorOf,
  AnyComponent,
  AnyObjectComponent,
  AnyRelation,
  AnySingleton,
  Bundle,
  BundleLike,
  Carried,
  ColumnOf,
  Columns,
  Component,
  Definition,
  EventChannel,
  EventWithFields,
  Field,
  Filter,
  NoFields,
  ObjectComponent,
  Pair,
  Patch,
  ReadonlyAccessor,
  ReadonlyAccessorOf,
  ReadonlyColumn,
  ReadonlyColumns,
  Relation,
  Resource,
  Schema,
  SchemaOf,
  Singleton,
  Tag,
  Template,
  Tilemap,
  ValueOf,
  Values,
} from "./types.js";
export { ANY } from "./types.js";
