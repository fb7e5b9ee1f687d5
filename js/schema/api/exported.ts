/** What JSON can hold. */
export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** One of the entities of `ExportedEntities`. */
export interface ExportedEntity {
  /** What references, pairs and `roots` call it. */
  id?: string | number;
  disabled?: boolean;
  /** Values by the names of components, tags and relations. A field that is left out has its default. */
  components?: Record<string, Json>;
}

/** Entities as plain data, which survives `JSON.stringify` and can be written by hand. */
export interface ExportedEntities {
  format: "colonnade/entities";
  /** That of the format. */
  version: number;
  /** What each definition was like, so that one which has changed can be migrated. */
  definitions?: Record<string, { kind?: string; version?: number; fields?: Record<string, Json> }>;
  /** The ids of those that an import returns. The default is all that have no `ChildOf`. */
  roots?: (string | number)[];
  entities: ExportedEntity[];
}
