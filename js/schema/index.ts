export type { Description, FieldDescription } from "./definitions.js";
export { component, describe, tag, template } from "./definitions.js";
export type { Entity, EntityArray } from "./entity.js";
export { generationOf, indexOf } from "./entity.js";
export type { EcsErrorCode } from "./errors.js";
export { EcsError, isEcsError } from "./errors.js";
export type { FieldType } from "./field-types.js";
export { t } from "./field-types.js";
export type { AccessorsOf, ColumnsOf, Filter, Optional, Term, Write } from "./terms.js";
export { and, has, not, optional, or, write } from "./terms.js";
export type {
  Accessor,
  AnyComponent,
  Bundle,
  BundleLike,
  ColumnOf,
  Columns,
  Component,
  Definition,
  Field,
  ReadonlyAccessor,
  ReadonlyColumn,
  ReadonlyColumns,
  Schema,
  SchemaOf,
  Tag,
  Template,
  ValueOf,
  Values,
} from "./types.js";
