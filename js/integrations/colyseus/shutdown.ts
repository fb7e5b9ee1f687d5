// Colyseus awaits its own records in Redis before it tells any room of a shutdown, and before it exits.
import { core } from "./core.js";
import { LATE, within } from "./waiting.js";

const RECORD_SECONDS = 2;
const KEYS: unknown[] = ["colyseus:nodes", "colyseus:nodes:discovery", "roomcount"];

type Calls = Record<string, (...given: unknown[]) => unknown>;

/** Other calls, such as the game's and the hand-over's, still wait and fail as they did. */
function limitWaitsForRecords(): void {
  let isAnswering = true;
  function limit(target: unknown, name: string, isRecord: (key: unknown) => boolean): void {
    const call = (target as Calls | undefined)?.[name]?.bind(target);
    if (call === undefined) return;
    const limited = async (given: unknown[]) => {
      try {
        const result = await call(...given);
        isAnswering = true;
        return result;
      } catch (thrown) {
        return void core.logger.warn(`the shutdown goes on without Colyseus's ${name}:`, thrown);
      }
    };
    (target as Calls)[name] = async (...given) => {
      if (!isRecord(given[0])) return call(...given);
      const result = await within(isAnswering ? RECORD_SECONDS : 0, limited(given));
      if (result !== LATE) return result;
      isAnswering = false;
      return undefined;
    };
  }
  const { presence, driver } = core.matchMaker;
  for (const name of ["srem", "publish", "hdel"]) limit(presence, name, (it) => KEYS.includes(it));
  for (const name of ["remove", "cleanup", "shutdown"]) limit(driver, name, () => true);
}

/** Makes every shutdown reach the rooms and its end, whether or not Redis answers. */
export function guardShutdowns(): void {
  const { prototype } = core.Server;
  const [shutDown, underWay] = [prototype.gracefullyShutdown, new WeakSet()];
  prototype.gracefullyShutdown = async function (...given) {
    // A second signal or an unhandled rejection asks for another, which would exit amid the first.
    if (underWay.has(this)) return;
    underWay.add(this);
    limitWaitsForRecords();
    await shutDown.apply(this, given).finally(() => underWay.delete(this));
  };
}
