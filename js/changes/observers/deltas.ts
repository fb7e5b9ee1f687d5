// What a structural change is about to do to each entity.
import { layout } from "../../host/addon.js";
import type { Subject } from "../../model/matches.js";
import type { Entity } from "../../schema/entity.js";
import type { ComponentInfo, Packed } from "../../schema/info.js";
import type { List } from "../../store/listeners.js";
import { isTarget, lookUp } from "../../store/pairs.js";
import type { Storage } from "../../store/storage.js";
import { type Item, itemsOf, pairsOf, subjectOf } from "../../store/subject.js";

const { opAdd, opDespawn, opSpawn } = layout;

export class Delta {
  gained: Item[] = [];
  lost: Item[] = [];
  /** Pairs that stay, although their target dies. */
  readonly orphaned: Item[] = [];

  constructor(
    readonly entity: Entity,
    readonly fate?: "born" | "dies",
  ) {}

  /** The entity as it will be. */
  after(storage: Storage): Subject {
    const { entity, gained, lost } = this;
    const now = subjectOf(storage, entity);
    const among = (items: Item[], info: ComponentInfo, target: number) =>
      items.some((item) => item.info.id === info.id && (target === 0 || item.target === target));
    return {
      has(info, target) {
        if (among(gained, info, target)) return true;
        if (!among(lost, info, target)) return now.has(info, target);
        if (info.kind !== "relation" || target !== 0) return false;
        const losses = lost.filter((it) => it.info.id === info.id).length;
        return storage.mirror.native.hasMorePairs(info.id, entity, losses);
      },
      relations: now.relations,
      targets(info) {
        const of = (items: Item[]) =>
          items.flatMap((it) => (it.info.id === info.id ? it.target : []));
        const gone = new Set(of(lost));
        return [...now.targets(info).filter((it) => !gone.has(it)), ...of(gained)];
      },
      inTable: () => [
        ...now.inTable().filter((info) => !among(lost, info, 0)),
        ...gained.map(({ info }) => info).filter((info) => info.storage === "table"),
      ],
    };
  }
}

/** Each component and pair that the bundles name, once. Of an exclusive relation, an add leaves the last. */
function namedBy(storage: Storage, bundles: readonly Packed[], adds: boolean): Item[] {
  const own = (info: ComponentInfo) => storage.components.stateOf(info).info;
  const items = new Map<unknown, Item>();
  for (const { components, extras } of bundles) {
    for (const info of components.map(own))
      if (info.kind !== "relation") items.set(info, { info, target: 0 });
    for (const { info: given, target } of extras) {
      if (target === undefined) continue;
      const info = own(given);
      items.set(adds && info.traits.exclusive ? info : `${info.id} ${target}`, { info, target });
    }
  }
  return [...items.values()];
}

function changeOf(storage: Storage, entity: Entity, named: Item[], adds: boolean): Delta {
  const delta = new Delta(entity);
  const sweeps = new Set(
    named.filter((it) => it.info.kind === "relation" && it.target === 0).map((it) => it.info),
  );
  for (const item of named) {
    const { info, target } = item;
    if (storage.components.stateOf(info).isOn(entity, target) === adds) continue;
    if (adds) delta.gained.push(item);
    else if (!sweeps.has(info)) delta.lost.push(item);
    const losesAll = adds ? info.traits.exclusive : sweeps.has(info) && target === 0;
    if (losesAll) delta.lost = delta.lost.concat(pairsOf(storage, entity, info));
  }
  return delta;
}

function deathsOf(storage: Storage, doomed: List): Delta[] {
  const deltas = new Map<Entity, Delta>();
  for (const entity of doomed) {
    const lost = itemsOf(storage, entity);
    deltas.set(entity, Object.assign(new Delta(entity, "dies"), { lost }));
  }
  for (const state of storage.components.relations) {
    const { info } = state;
    for (const target of doomed) {
      for (const source of isTarget(state, target)
        ? lookUp(storage, "sources", target, info)
        : []) {
        const delta = deltas.get(source) ?? new Delta(source);
        if (delta.fate === "dies") continue;
        deltas.set(source, delta);
        (info.traits.onTargetDespawn === "orphan" ? delta.orphaned : delta.lost).push({
          info,
          target,
        });
      }
    }
  }
  return [...deltas.values()];
}

/** The entities are alive and distinct. A spawn's have their rows already. */
export function deltasOf(
  storage: Storage,
  op: number,
  entities: List,
  bundles: readonly Packed[],
): Delta[] {
  storage.mirror.sync();
  if (op === opDespawn) return deathsOf(storage, entities);
  const named = namedBy(storage, bundles, op === opSpawn || op === opAdd);
  return Array.from(entities, (entity) => {
    if (op !== opSpawn) return changeOf(storage, entity, named, op === opAdd);
    return Object.assign(new Delta(entity, "born"), { gained: named });
  });
}
