import { addon, natively } from "../native/addon.js";
import type { Storage } from "../native/storage.js";
import { checkFunction } from "../schema/check.js";
import type { Entity } from "../schema/entity.js";
import { EcsError, isEcsError } from "../schema/errors.js";
import type { Liveness } from "../schema/fields/codec.js";
import { apply, namesTheDead, type SpawnIn, withoutDeadReferences } from "./apply.js";
import { type Command, commandCalls } from "./command.js";
import { portOf } from "./connection.js";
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
import type { WorldCommands } from "./types.js";

interface Entry<Given = Command | (() => void)> {
  readonly command: Given;
  readonly giver?: Giver;
  /** Whether the simulation gave it to itself, so that a restore takes it back. */
  isOwn?: boolean;
}

export interface QueueHost {
  /** Whether a tick is under way. */
  isTicking(): boolean;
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
  /** The host's own, for which the native queue only keeps a place. */
  #entries: Entry[] = [];
  #hasPort = false;
  /** Whether a deferred callback is running, and not an observer that it has set off. */
  #isInCallback = false;
  #skipped = 0;
  #failed = 0;
  #error: EcsError | undefined;
  /** How many commands were waiting at the last restore, and what was alive after it. */
  #earlier: { count: number; world: Liveness } | undefined;

  constructor(
    private readonly storage: Storage,
    limit: number,
    private readonly host: QueueHost,
  ) {
    const native = new addon.CommandQueue(limit);
    const queue = this;
    this.#native = native;
    this.face = Object.freeze({
      ...commandCalls(
        (command) => this.#give({ command }),
        (command) => {
          const giver = new Outcome<Entity>();
          this.#give({ command, giver });
          return ticketOf(giver);
        },
      ),
      get pending() {
        return natively(() => native.size());
      },
      get skipped() {
        return queue.#skipped;
      },
      get failed() {
        return queue.#failed;
      },
      port: () => {
        this.#hasPort = true;
        return portOf(natively(() => native.port()));
      },
      defer: (callback: () => void) => {
        checkFunction(callback, "the argument of defer");
        this.#give({ command: callback });
      },
      flush: () => host.flush(),
    });
  }

  /** Applies all that waits. What is given meanwhile waits for the next call. */
  drain(): void {
    if (this.isReplaying) return;
    if (this.#entries.length > 0 || (this.#hasPort && this.#native.size() > 0)) this.#drainAll();
  }

  /** The first refusal since the last call that nobody else has heard of. */
  takeError(): EcsError | undefined {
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
      applied = applier.changedDespite(thrown);
      if (applied === null) throw thrown;
      this.#error ??= thrown as EcsError;
    } finally {
      this.#isInCallback = wasInCallback;
      this.host.seal(true);
      // One that is refused halfway may have used up a handle, which a replay must do too.
      const hasChanged = applied !== null || applier.writes !== writes;
      if (hasChanged && text !== undefined) this.host.log(text);
    }
    return applied;
  }

  /** What waits was given in another timeline, whose handles may go to other entities in this one. */
  restored(): void {
    const count = this.#native.size();
    this.#earlier = count > 0 ? { count, world: this.storage.entities.frozen() } : undefined;
  }

  dispose(): void {
    for (const { giver } of this.#entries.splice(0)) giver?.refuse(neverApplied());
    this.#native.dispose();
  }

  #give(entry: Entry): void {
    const { command, giver } = entry;
    const { components, mirror, walks } = this.storage;
    const isCallback = typeof command === "function";
    mirror.checkOpen();
    if (!isCallback) components.resolve(command.bundles);
    if (this.isReplaying) {
      giver?.refuse(new EcsError("NOT_ALLOWED_NOW", "a replay takes its commands from the log"));
    } else if (this.#isInCallback) {
      walks.defer(() => this.#runEntry(entry));
    } else {
      const despawned = !isCallback && command.op === "despawn" ? command.entity : undefined;
      if (!isCallback && this.host.isRecording()) checkLoggable(command);
      entry.isOwn = this.host.isTicking();
      if (natively(() => this.#native.holdPlace(despawned))) this.#entries.push(entry);
    }
  }

  #drainAll(): void {
    const texts = natively(() => this.#native.take());
    const [entries, earlier] = [this.#entries.values(), this.#earlier];
    [this.#entries, this.#earlier] = [[], undefined];
    texts.forEach((text, place) => {
      const restored = earlier && place < earlier.count ? earlier.world : undefined;
      const unheard = unheardIn(text);
      if (unheard !== undefined) this.#report("a command was refused", unheard);
      else if (text === "") this.#runQueued(entries.next().value as Entry, restored);
      else
        this.#runQueued({ command: text, giver: new RemoteGiver(this.#native, place) }, restored);
    });
  }

  #runQueued(entry: Entry | Entry<string>, restored?: Liveness): void {
    try {
      this.#runEntry(entry, restored);
    } catch (thrown) {
      // A callback may have said itself what failed, or have met only an observer's error.
      const isOfObserver = isEcsError(thrown, "OBSERVER_FAILED");
      if (!isOfObserver) this.#failed++;
      if (entry.giver?.isWatched) return;
      if (isOfObserver || isEcsError(thrown, "COMMAND_FAILED")) this.#error ??= thrown as EcsError;
      else if (typeof entry.command === "function")
        this.#report("a deferred callback threw", thrown);
      else this.#report("a command was refused", thrown);
    }
  }

  /** `restored` is the world as a restore left it, if there has been one since the command was given. */
  #runEntry({ command: given, giver, isOwn }: Entry | Entry<string>, restored?: Liveness): void {
    try {
      const command = typeof given === "string" ? parseCommand(this.storage, given) : given;
      const isCallback = typeof command === "function";
      let entity: Entity | null = null;
      if (restored && (isOwn || (!isCallback && namesTheDead(command, restored)))) this.#skipped++;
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
    this.#error ??= commandFailed(what, cause);
  }
}
