// The phantom types: they carry a schema through the type checker and are nothing at run time.
export type {
  AnyComponent,
  Bundle,
  Component,
  Entity,
  EntityArray,
  Field,
  FieldType,
  Filter,
  Optional,
  System,
  Tag,
  Template,
  Write,
} from "./dist/index.js";
export * from "./dist/index.js";
