import type { TrackedStorage } from "../../changes/tracked-storage.js";
import { addon } from "../../host/addon.js";
import type { WorldCommands } from "../../schema/api/commands.js";
import { checkFunction } from "../../schema/check.js";
import type { Entity } from "../../schema/entity.js";
import { NOBODY } from "../../schema/entity.js";
import { EcsError, isEcsError } from "../../schema/errors.js";
import type { Liveness } from "../../schema/fields/codec.js";
import { suppressing } from "../../schema/suppressed.js";
import { apply, namesTheDead, type SpawnIn, withoutDeadReferences } from "./apply.js";
import { type Command, commandCalls } from "./command.js";
import { portOf } from "./connection.js";
import type { Entry, Origin } from "./entry.js";
import { commandFailed, Outcome } from "./outcome.js";
import { checkLoggable, commandText, parseCommand } from "./text.js";
import {
  type Giver,
  neverApplied,
  RemoteGiver,
  skippedSpawn,
  ticketOf,
  unheardIn,
} from "./ticket.js";

/** A worker's command is text. */
type Queued = { readonly command: Entry["command"] | string; readonly giver?: Giver };

export interface QueueHost {
  /** Who is giving a command now. */
  origin(): Origin;
  isRecording(): boolean;
  log(text: string): void;
  /** Refuses direct writes, or allows them, if the world is being recorded. */
  seal(isSealed: boolean): void;
  flush(): void;
  readonly spawnIn: SpawnIn;
}

/** A world's end of its command queue. */
export class CommandQueue {
  readonly face: WorldCommands;
  /** A log has the commands that systems gave, so while one is replayed they are not taken again. */
  isReplaying = false;
  readonly #native: InstanceType<typeof addon.CommandQueue>;
  /** This thread's, for which the native queue only keeps a place. A restore leaves gaps. */
  #entries: (Entry | undefined)[] = [];
  #gaps = 0;
  /** Those that a restore has brought. They have no place, and come first. */
  #restored: Entry[] = [];
  #hasPort = false;
  /** Whether a deferred callback is running, and not an observer that it has set off. */
  #isInCallback = false;
  #skipped = 0;
  #failed = 0;
  #error: Error | undefined;
  /** How many commands were waiting at the last restore, and what was alive after it. */
  #earlier: { count: number; world: Liveness } | undefined;

  constructor(
    private readonly storage: TrackedStorage,
    limit: number,
    private readonly host: QueueHost,
  ) {
    const native = new addon.CommandQueue(limit);
    const queue = this;
    this.#native = native;
    this.face = Object.freeze({
      ...commandCalls(
        (command) => this.#give(command),
        (command) => {
          const giver = new Outcome<Entity>();
          this.#give(command, giver);
          return ticketOf(giver);
        },
      ),
      get pending() {
        return native.size() - queue.#gaps + queue.#restored.length;
      },
      get skipped() {
        return queue.#skipped;
      },
      get failed() {
        return queue.#failed;
      },
      port: () => {
        this.#hasPort = true;
        return portOf(native.port());
      },
      defer: (callback: () => void) => {
        checkFunction(callback, "the argument of defer");
        this.#give(callback);
      },
      flush: () => host.flush(),
    });
  }

  /** Applies all that waits. What is given meanwhile waits for the next call. */
  drain(): void {
    if (this.isReplaying) return;
    const hasOwn = this.#entries.length > 0 || this.#restored.length > 0;
    if (hasOwn || (this.#hasPort && this.#native.size() > 0)) this.#drainAll();
  }

  /** The refusals since the last call that nobody else has heard of. */
  takeError(): Error | undefined {
    const error = this.#error;
    this.#error = undefined;
    return error;
  }

  /** Applies one command now, and throws if it is refused. What observers throw is kept for later. */
  run(command: Command): Entity | null {
    const { applier } = this.storage;
    const text = this.host.isRecording() ? commandText(command, true) : undefined;
    const [{ writes }, wasInCallback] = [applier, this.#isInCallback];
    let applied: Entity | null = null;
    this.host.seal(false);
    this.#isInCallback = false;
    try {
      applied = apply(this.storage, command, this.host.spawnIn);
      this.#skipped += Number(applied === null);
    } catch (thrown) {
      // What observers throw is no refusal.
      applied = command.op === "compare" ? NOBODY : applier.changedDespite(thrown);
      if (applied === null) throw thrown;
      this.#keep(thrown);
    } finally {
      this.#isInCallback = wasInCallback;
      this.host.seal(true);
      // One that is refused halfway may have used up a handle, which a replay must do too.
      const hasChanged = applied !== null || applier.writes !== writes;
      if (hasChanged && text !== undefined) this.host.log(text);
    }
    return applied;
  }

  /** What waits, of that which systems and observers gave. */
  get own(): readonly Entry[] {
    if (this.#entries.length === 0) return this.#restored;
    const own = this.#entries.filter((entry) => entry !== undefined && entry.origin !== "outside");
    return this.#restored.concat(own as Entry[]);
  }

  /**
   * Puts the commands of a restored state in place of the simulation's. The others were given in
   * another timeline, whose handles may go to other entities in this one.
   */
  restore(entries: readonly Entry[]): void {
    const originalOf = (entry: Entry) => entry.copyOf ?? entry;
    const [returning, replaced] = [new Set(entries.map(originalOf)), [...this.#restored]];
    this.#entries.forEach((entry, at) => {
      if (entry === undefined || (entry.origin !== "simulation" && !returning.has(entry))) return;
      replaced.push(entry);
      this.#entries[at] = undefined;
      this.#gaps++;
    });
    this.#restored = [...entries];
    for (const { giver } of replaced.filter((entry) => !returning.has(originalOf(entry)))) {
      this.#skipped++;
      giver?.refuse(skippedSpawn());
    }
    const count = this.#native.size();
    const hasOthers = count > this.#gaps;
    this.#earlier = hasOthers ? { count, world: this.storage.entities.frozen() } : undefined;
  }

  /** In a replay, for when the recorded world applied its queue: the log has what came of that. */
  forgetOwn(): void {
    this.#restored = [];
  }

  dispose(): void {
    for (const entry of [...this.#restored.splice(0), ...this.#entries.splice(0)])
      entry?.giver?.refuse(neverApplied());
    this.#native.dispose();
  }

  #give(command: Entry["command"], giver?: Giver): void {
    const { components, mirror, commandBuffer } = this.storage;
    const isCallback = typeof command === "function";
    mirror.checkOpen();
    if (!isCallback) components.resolve(command.bundles);
    const entry = { command, giver, origin: this.host.origin() };
    if (commandBuffer.reactions?.isMuted) {
      giver?.refuse(
        new EcsError("NOT_ALLOWED_NOW", "the observers of an undo cannot give commands"),
      );
    } else if (this.isReplaying) {
      giver?.refuse(new EcsError("NOT_ALLOWED_NOW", "a replay takes its commands from the log"));
      if (entry.origin !== "outside") this.#restored.push({ ...entry, giver: undefined });
    } else if (this.#isInCallback) {
      commandBuffer.defer(() => this.#runEntry(entry));
    } else {
      const despawned = !isCallback && command.op === "despawn" ? command.entity : undefined;
      if (!isCallback && this.host.isRecording()) checkLoggable(command);
      if (this.#native.holdPlace(despawned)) this.#entries.push(entry);
    }
  }

  #drainAll(): void {
    const texts = this.#native.take();
    const [first, entries, earlier] = [this.#restored, this.#entries.values(), this.#earlier];
    [this.#restored, this.#entries, this.#gaps, this.#earlier] = [[], [], 0, undefined];
    for (const entry of first) this.#runQueued(entry);
    texts.forEach((text, place) => {
      const restored = earlier && place < earlier.count ? earlier.world : undefined;
      const unheard = unheardIn(text);
      const entry: Queued | undefined =
        text === ""
          ? entries.next().value
          : { command: text, giver: new RemoteGiver(this.#native, place) };
      if (unheard !== undefined) this.#report("a command was refused", unheard);
      else if (entry !== undefined) this.#runQueued(entry, restored);
    });
  }

  #runQueued(entry: Queued, restored?: Liveness): void {
    try {
      this.#runEntry(entry, restored);
    } catch (thrown) {
      // A callback may have said itself what failed, or have met only an observer's error.
      const isOfObserver = isEcsError(thrown, "OBSERVER_FAILED");
      if (!isOfObserver) this.#failed++;
      if (entry.giver?.isWatched) return;
      if (isOfObserver || isEcsError(thrown, "COMMAND_FAILED")) this.#keep(thrown);
      else if (typeof entry.command === "function")
        this.#report("a deferred callback threw", thrown);
      else this.#report("a command was refused", thrown);
    }
  }

  /** `restored` is the world as a restore left it, if there has been one since the command was given. */
  #runEntry({ command: given, giver }: Queued, restored?: Liveness): void {
    try {
      const command = typeof given === "string" ? parseCommand(this.storage, given) : given;
      const isCallback = typeof command === "function";
      let entity: Entity | null = null;
      if (restored && !isCallback && namesTheDead(command, restored)) this.#skipped++;
      else if (isCallback) this.#runCallback(command);
      else entity = this.run(restored ? withoutDeadReferences(command, restored) : command);
      if (entity === null) giver?.refuse(skippedSpawn());
      else giver?.fulfil(entity);
    } catch (thrown) {
      giver?.refuse(thrown);
      throw thrown;
    }
  }

  #runCallback(callback: () => void): void {
    const wasInCallback = this.#isInCallback;
    this.#isInCallback = true;
    try {
      callback();
    } finally {
      this.#isInCallback = wasInCallback;
    }
  }

  #report(what: string, cause: unknown): void {
    this.#keep(commandFailed(what, cause));
  }

  #keep(thrown: unknown): void {
    this.#error = suppressing(this.#error, thrown as Error);
  }
}
