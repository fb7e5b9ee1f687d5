// `each` in a replica.
import { mayWantEntity, sourceOf } from "../../query/callback-source.js";
import { usesOnlyFields } from "../../query/source/accessor-use.js";
import type { Access } from "../../schema/conditions.js";
import type { Entity } from "../../schema/entity.js";
import type { Shape } from "../../schema/shape.js";
import { Cursor } from "./cursors.js";
import type { List } from "./matches.js";
import type { Scene } from "./scene.js";
import { copyRow, withMethods } from "./values.js";
import { slotOf, type Version } from "./versions.js";

export type Visit = (...parameters: unknown[]) => void;

/** What a callback's source shows. */
interface Use {
  /** For each argument, whether one object can stand for all entities. */
  readonly areFleeting: readonly boolean[];
  readonly wantsEntity: boolean;
}

/** Bounds the memory of a program that makes callbacks from text. */
const MAX_USES = 1024;
const uses = new Map<string, Use>();

function useOf(visit: Visit, { accesses, accessKey }: Shape): Use {
  const source = sourceOf(visit);
  const key = `${accessKey} ${source}`;
  if (!uses.has(key)) {
    if (uses.size === MAX_USES) uses.clear();
    const proofs = usesOnlyFields(source, accesses, false);
    const areFleeting = accesses.map(({ info }, at) => proofs[at] && info.kind !== "relation");
    uses.set(key, { areFleeting, wantsEntity: mayWantEntity(source, accesses.length, false) });
  }
  return uses.get(key) as Use;
}

/** Gives a copy for each entity. */
class Copier {
  constructor(
    private readonly scene: Scene,
    private readonly access: Access,
  ) {}

  load(version: Version): object | null {
    const { scene } = this;
    const { info, target } = this.access;
    const row = scene.blendedRow(version, info, target);
    const copy = row === undefined ? null : copyRow(info, row, scene, withMethods(info));
    // As the next argument expects it.
    scene.at(scene.versions.slotOf(version));
    return copy;
  }
}

/** `stillMatches` is asked once the callback has applied a packet. */
export function iterate(
  scene: Scene,
  shape: Shape,
  list: List,
  stillMatches: (entity: Entity) => boolean,
  visit: Visit,
): void {
  const { areFleeting, wantsEntity } = useOf(visit, shape);
  const loaders = shape.accesses.map((it, at) =>
    areFleeting[at] ? new Cursor(scene, it) : new Copier(scene, it),
  );
  const { length } = loaders;
  const [first, second] = loaders;
  const parameters: unknown[] = [...loaders, undefined];
  const { room, count } = list;
  const { revision, versions } = scene;
  list.iterations++;
  try {
    for (let at = 0; at < count; at++) {
      if (scene.revision !== revision && !stillMatches(room[at])) continue;
      const version = scene.at(slotOf(room[at]));
      if (versions.handleOf(version) !== room[at]) continue;
      const entity = wantsEntity ? room[at] : undefined;
      if (length === 1) visit(first.load(version), entity);
      else if (length === 2) visit(first.load(version), second.load(version), entity);
      else {
        for (let it = 0; it < length; it++) parameters[it] = loaders[it].load(version);
        parameters[length] = entity;
        visit(...parameters);
      }
    }
  } finally {
    list.iterations--;
  }
}
