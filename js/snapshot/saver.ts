import { natively } from "../native/addon.js";
import { holders } from "../native/bulk.js";
import type { ComponentState } from "../native/component-state.js";
import type { Storage } from "../native/storage.js";
import { LiveEventReader } from "../query/events.js";
import type { WorldRandom } from "../schedule/random.js";
import type { Schedule } from "../schedule/schedule.js";
import type { Bytes } from "../schema/bytes.js";
import { NO_BYTES, newBytes, written } from "./bytes.js";
import { saveObjects, saveUnseen } from "./object-text.js";
import { type SystemReader, systemReaders } from "./readers.js";

/** The parts of a world that hold simulation state. */
export interface Simulation {
  readonly storage: Storage;
  readonly schedule: Schedule;
  readonly random: WorldRandom;
}

const isSaved = ({ info }: ComponentState) => !info.traits.transient;
const hasUnread = ({ events }: SystemReader) => LiveEventReader.unreadFrom(events) !== undefined;

/** Takes a world's snapshots and hashes. Without objects, a steady tick's allocates nothing. */
export class Saver {
  #readers: SystemReader[] = [];
  /** What the store was last told holds for as long as these do, unless it is `#perishable`. */
  #rosterRevision = -1;
  #awaiting = -1;
  #restores = -1;
  #perishable = false;
  #past: Uint8Array = NO_BYTES;
  #out: Uint8Array = NO_BYTES;

  constructor(private readonly simulation: Simulation) {}

  snapshot(past: Uint8Array): Bytes {
    this.#prepare("snapshot");
    return written((out) => this.#writeInto(out, past));
  }

  /** Writes a snapshot into `frame.room`, which is replaced if it is too small or far too large. */
  capture(frame: { room: Uint8Array; length: number }): void {
    this.#prepare("snapshot");
    const length = this.#writeInto(frame.room, NO_BYTES);
    if (length > frame.room.length || length * 4 < frame.room.length) {
      frame.room = newBytes(Math.min(length + Math.ceil(length / 4), Math.max(length, 2 ** 31)));
      this.#writeInto(frame.room, NO_BYTES);
    }
    frame.length = length;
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

  #writeInto(out: Uint8Array, past: Uint8Array): number {
    this.#out = out;
    this.#past = past;
    try {
      return this.simulation.storage.mirror.look(this.#write);
    } finally {
      this.#out = this.#past = NO_BYTES;
    }
  }

  readonly #write = () => {
    const { storage, schedule, random } = this.simulation;
    const { tick } = schedule;
    const draws = random.draws(tick);
    return storage.mirror.native.writeSnapshot(tick, random.seed, draws, this.#past, this.#out);
  };

  #prepare(call: string): void {
    const { storage, schedule } = this.simulation;
    const { components, comparison, mirror, walks } = storage;
    mirror.checkOpen();
    walks.refuseUnlessSettled(call);
    const isCurrent =
      !this.#perishable &&
      this.#rosterRevision === schedule.roster.revision &&
      this.#awaiting === schedule.roster.awaitingStartup.size &&
      this.#restores === mirror.restores;
    if (!isCurrent || components.withObjects.some(isSaved) || this.#readers.some(hasUnread))
      storage.frozen(this.#tellAll);
    comparison.handOver();
  }

  readonly #tellAll = () => this.#tell(true);

  #tell(withObjects: boolean): void {
    const { storage, schedule } = this.simulation;
    const { roster } = schedule;
    if (this.#rosterRevision !== roster.revision) this.#readers = systemReaders(roster);
    this.#rosterRevision = roster.revision;
    this.#awaiting = roster.awaitingStartup.size;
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
    const surroundings = { startup: roster.startup, readers, objects };
    natively(() => storage.mirror.native.setSurroundings(surroundings));
    this.#perishable = !withObjects || this.#readers.some(hasUnread);
  }
}
