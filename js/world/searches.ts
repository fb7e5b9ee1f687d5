// Which moment `world.spatial` gives. A system can be the first to ask for an index, when its start
// is past. So only how the world is set up decides, and never what it has been asked before.
import type { Roster } from "../schedule/roster.js";
import { indexesIn } from "../schedule/scripts.js";
import type { SpatialInfo } from "../schema/spatial.js";
import { liveIndex } from "../spatial/live-index.js";
import type { Searches } from "../spatial/searches.js";
import type { Parts } from "./parts.js";

const used = new WeakMap<Roster, { revision: number; indexes: Set<SpatialInfo> }>();

function indexesOfSystems(roster: Roster): Set<SpatialInfo> {
  const known = used.get(roster);
  if (known?.revision === roster.revision) return known.indexes;
  const indexes = new Set(roster.all.flatMap(({ scope }) => indexesIn(scope)));
  used.set(roster, { revision: roster.revision, indexes });
  return indexes;
}

export function searchesOf({ storage, schedule }: Parts, info: SpatialInfo): Searches {
  const index = liveIndex(storage, info);
  const seesStart =
    storage.runningScripts === 0 ||
    index.isRegistered ||
    storage.runningIndexes.includes(info) ||
    indexesOfSystems(schedule.roster).has(info);
  return seesStart ? index.face() : index.lateFace();
}
