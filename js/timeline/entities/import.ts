// Checks exported data, and turns it into a group. Nothing in the world changes.
import type { TrackedStorage } from "../../changes/tracked-storage.js";
import { topologicalSort } from "../../primitives/topological-sort.js";
import { DISABLED } from "../../schema/define.js";
import { EcsError, isEcsError, show } from "../../schema/errors/index.js";
import type { ComponentInfo, Packed } from "../../schema/info.js";
import { CHILD_OF } from "../../schema/relations.js";
import { definitionNamed } from "../snapshot/definitions.js";
import type { Names } from "../snapshot/names.js";
import { FORMAT, listAt, mismatch, objectAt, pathTo, VERSION, wrong } from "./format.js";
import { type Group, placeOf, standInFor } from "./group.js";
import { Incoming } from "./incoming.js";

const entityPath = (at: number) => `data.entities[${at}]`;

function checkedHead(data: unknown): Record<string, unknown> {
  if (typeof data === "string") throw wrong("data", "an object, as JSON.parse gives", data);
  const { format, version } = objectAt("data", data);
  if (format !== FORMAT) throw wrong("data.format", show(FORMAT), format);
  if (Number.isInteger(version) && (version as number) > VERSION) {
    const message = `data.version is ${version}, but this release reads only up to ${VERSION}: upgrade Colonnade`;
    throw new EcsError("NEWER_FORMAT", message);
  }
  if (version !== VERSION) throw wrong("data.version", `${VERSION}`, version);
  return objectAt("data", data, ["format", "version", "definitions", "roots", "entities"]);
}

/** 1 and "1" are one id. */
function keyOfId(path: string, id: unknown): string {
  if (typeof id === "string" || Number.isFinite(id)) return `${id}`;
  throw wrong(path, "an entity's id, which is text or a number", id);
}

function checkAcyclic(group: Group): void {
  const edges = new Map<ComponentInfo, [number, number][]>();
  group.forEach((bundles, at) => {
    for (const { pair } of bundles) {
      if (!pair?.info.traits.acyclic) continue;
      if (!edges.has(pair.info)) edges.set(pair.info, []);
      edges.get(pair.info)?.push([at, placeOf(pair.target as number)]);
    }
  });
  for (const [{ name }, pairs] of edges) {
    try {
      topologicalSort(pairs.flat(), pairs);
    } catch (thrown) {
      if (!isEcsError(thrown, "GRAPH_CYCLE")) throw thrown;
      const path = pathTo(`${entityPath((thrown.cause as number[])[0])}.components`, name);
      throw new EcsError("RELATION_CYCLE", `${path} is part of a cycle, but ${name} is acyclic`);
    }
  }
}

class Importer {
  readonly #places = new Map<string, number>();
  /** By the data's names. A dropped definition has none. */
  readonly #incoming = new Map<string, Incoming | undefined>();

  constructor(
    private readonly storage: TrackedStorage,
    private readonly described: ReadonlyMap<string, unknown>,
    private readonly names: Names,
  ) {}

  readonly entityAt = (path: string, id: unknown): number => {
    const place = this.#places.get(keyOfId(path, id));
    if (place !== undefined) return standInFor(place);
    throw wrong(path, "the id of one of data.entities", id);
  };

  groupOf(list: readonly unknown[]): Group {
    const entities = list.map((it, at) =>
      objectAt(entityPath(at), it, ["id", "disabled", "components"]),
    );
    for (const [at, { id }] of entities.entries()) {
      if (id === undefined) continue;
      const path = `${entityPath(at)}.id`;
      const earlier = this.#places.get(keyOfId(path, id));
      if (earlier !== undefined) throw wrong(path, `unlike that of ${entityPath(earlier)}`, id);
      this.#places.set(keyOfId(path, id), at);
    }
    return entities.map((entity, at) => this.#bundlesAt(entityPath(at), entity));
  }

  #bundlesAt(
    path: string,
    { disabled = false, components = {} }: Record<string, unknown>,
  ): Packed[] {
    if (typeof disabled !== "boolean") throw wrong(`${path}.disabled`, "true or false", disabled);
    const seen = new Set<ComponentInfo>();
    const [all, bundles] = [objectAt(`${path}.components`, components), [] as Packed[]];
    for (const name of Object.keys(all)) {
      const at = pathTo(`${path}.components`, name);
      if (!this.#incoming.has(name)) this.#incoming.set(name, this.#meet(at, name));
      const incoming = this.#incoming.get(name);
      if (incoming === undefined) continue;
      if (seen.size === seen.add(incoming.info).size)
        throw mismatch(at, `it would become ${incoming.info.name}, as another does`);
      for (const bundle of incoming.bundlesAt(at, all[name])) bundles.push(bundle);
    }
    return disabled ? [...bundles, DISABLED.bare] : bundles;
  }

  #meet(path: string, old: string): Incoming | undefined {
    const name = this.names.of(old);
    if (name === undefined) return undefined;
    const info = definitionNamed(this.storage, name);
    if (info === undefined || info.traits.hidden)
      throw mismatch(
        path,
        `${show(name)} is unknown to this world: register it, or use rename or drop`,
      );
    if (!info.isCarried)
      throw mismatch(path, `no entity can have the ${info.kind} ${name}: use drop`);
    return new Incoming(info, old, this.described.get(old), this.names, this.entityAt);
  }
}

/** The entities, and the places of those to return. It calls users' `migrate` and `load`. */
export function readEntities(storage: TrackedStorage, data: unknown, names: Names) {
  const { definitions = {}, roots, entities } = checkedHead(data);
  if (Array.isArray(entities)) storage.entities.reserve(entities.length);
  const described = new Map(Object.entries(objectAt("data.definitions", definitions)));
  const importer = new Importer(storage, described, names);
  const group = storage.frozen(() => importer.groupOf(listAt("data.entities", entities)));
  checkAcyclic(group);
  const hasParent = (at: number) => group[at].some(({ pair }) => pair?.info.id === CHILD_OF.id);
  const places =
    roots === undefined
      ? [...group.keys()].filter((at) => !hasParent(at))
      : listAt("data.roots", roots).map((id, at) =>
          placeOf(importer.entityAt(`data.roots[${at}]`, id)),
        );
  return { group, places };
}
