import { LiveEventReader } from "../../changes/events.js";
import type { TrackedStorage } from "../../changes/tracked-storage.js";
import type { addon } from "../../host/addon.js";
import type { Schedule } from "../../schedule/schedule.js";
import type { Bytes } from "../../schema/bytes.js";
import { holders } from "../../store/bulk.js";
import type { ComponentState } from "../../store/component-state.js";
import type { GuardedCall } from "../../store/mode.js";
import type { WorldRandom } from "../../systems/random.js";
import type { SystemReader } from "../../systems/readers.js";
import { written } from "./bytes.js";
import { saveObjects, saveUnseen } from "./object-text.js";

/** The parts of a world that hold simulation state. */
export interface Simulation {
  readonly storage: TrackedStorage;
  readonly schedule: Schedule;
  readonly random: WorldRandom;
}

const isSaved = ({ info }: ComponentState) => !info.traits.transient;
const hasUnread = ({ events }: SystemReader) => LiveEventReader.unreadFrom(events) !== undefined;

/** Takes a world's snapshots and hashes. Without objects, a steady tick's allocates nothing. */
export class Saver {
  #readers: SystemReader[] = [];
  /** What the store was last told holds for as long as these do, unless it is `#perishable`. */
  #readersRevision = -1;
  #awaiting = -1;
  #restores = -1;
  #perishable = false;
  #history: InstanceType<typeof addon.History> | undefined;
  #oldest = 0;

  constructor(private readonly simulation: Simulation) {}

  snapshot(commands: string, past: Uint8Array): Bytes {
    this.#prepare("snapshot");
    const { storage, schedule, random } = this.simulation;
    const [{ mirror }, { tick }] = [storage, schedule];
    const draws = random.draws(tick);
    return written((out) =>
      mirror.look(() => mirror.native.writeSnapshot(tick, random.seed, draws, commands, past, out)),
    );
  }

  /** Adds the present to a history, which forgets the ticks before `oldest`. */
  capture(history: InstanceType<typeof addon.History>, oldest: number): void {
    this.#prepare("snapshot");
    this.#history = history;
    this.#oldest = oldest;
    this.simulation.storage.mirror.look(this.#capture);
  }

  hash(): bigint {
    this.#prepare("hash");
    const { storage, schedule, random } = this.simulation;
    const { mirror } = storage;
    return mirror.look(() =>
      mirror.native.hash(schedule.tick, random.seed, random.draws(schedule.tick)),
    );
  }

  /** Tells the store the names of its readers, for a restore, and returns them. */
  nameReaders(): readonly SystemReader[] {
    this.#tell(false);
    return this.#readers;
  }

  readonly #capture = () => {
    const { storage, schedule, random } = this.simulation;
    const { tick } = schedule;
    const draws = random.draws(tick);
    this.#history?.capture(storage.mirror.native, tick, random.seed, draws, this.#oldest);
  };

  #prepare(call: GuardedCall): void {
    const { storage, schedule } = this.simulation;
    const { components, comparison, mirror } = storage;
    storage.check(call);
    const isCurrent =
      !this.#perishable &&
      this.#readersRevision === schedule.readers.revision &&
      this.#awaiting === schedule.systemList.awaitingStartup.size &&
      this.#restores === mirror.restores;
    if (!isCurrent || components.withObjects.some(isSaved) || this.#readers.some(hasUnread))
      storage.frozen(this.#tellAll);
    comparison.handOver();
  }

  readonly #tellAll = () => this.#tell(true);

  #tell(withObjects: boolean): void {
    const { storage, schedule } = this.simulation;
    const { systemList } = schedule;
    if (this.#readersRevision !== schedule.readers.revision)
      this.#readers = schedule.readers.list();
    this.#readersRevision = schedule.readers.revision;
    this.#awaiting = systemList.awaitingStartup.size;
    this.#restores = storage.mirror.restores;
    this.#perishable = true;
    const readers = this.#readers.map(
      ({ subscription: { state, id }, events, unseen, ...rest }) => ({
        ...rest,
        component: state.info.id,
        id,
        unreadFrom: LiveEventReader.unreadFrom(events),
        objects: withObjects && unseen ? saveUnseen(state.info, unseen) : "",
      }),
    );
    const saved = withObjects ? storage.components.withObjects.filter(isSaved) : [];
    const objects = saved.map(({ info, objects }): [number, string] => {
      const instances = Array.from(holders(storage, info), (entity) => objects?.of(entity));
      return [info.id, saveObjects(info, instances)];
    });
    const surroundings = { startup: systemList.startup, readers, objects };
    storage.mirror.native.setSurroundings(surroundings);
    this.#perishable = !withObjects || this.#readers.some(hasUnread);
  }
}
