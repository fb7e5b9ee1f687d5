// The phantom types: they carry a schema through the type checker and are nothing at run time.
export type {
  AnyComponent,
  Bundle,
  Component,
  Entity,
  EntityArray,
  EventChannel,
  Field,
  FieldType,
  Filter,
  ObjectComponent,
  Optional,
  Pair,
  Relation,
  Removed,
  Resource,
  Singleton,
  System,
  Tag,
  Template,
  Write,
} from "./dist/index.js";
export * from "./dist/index.js";
