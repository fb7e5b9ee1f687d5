// Which moment `world.spatial` gives. A system can be the first to ask for an index, when its start
// is past. So only how the world is set up decides, and never what it has been asked before.

import type { SystemList } from "../schedule/system-list.js";
import type { SpatialInfo } from "../schema/spatial.js";
import type { Searches } from "../spatial/searches.js";
import { SCRIPT } from "../store/mode.js";
import { indexesIn } from "../systems/scripts.js";
import type { Parts } from "./parts.js";

const used = new WeakMap<SystemList, { revision: number; indexes: Set<string> }>();

function indexesOfSystems(systemList: SystemList): Set<string> {
  const known = used.get(systemList);
  if (known?.revision === systemList.revision) return known.indexes;
  const indexes = new Set(
    systemList.all.flatMap(({ scope }) => indexesIn(scope).map(({ key }) => key)),
  );
  used.set(systemList, { revision: systemList.revision, indexes });
  return indexes;
}

export function searchesOf({ storage, schedule, indexes }: Parts, info: SpatialInfo): Searches {
  const seesStart =
    !storage.mode.isIn(SCRIPT) ||
    indexes.registered.has(info.key) ||
    indexes.running.some(({ key }) => key === info.key) ||
    indexesOfSystems(schedule.systemList).has(info.key);
  return seesStart ? indexes.fromStart(info) : indexes.fromFirstSearch(info);
}
