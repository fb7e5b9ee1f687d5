import { Replicator } from "../../net/replication/replicator.js";
import type { ReplicatorOptions } from "../../net/replication/types.js";
import { EcsError, isEcsError } from "../../schema/errors/index.js";
import { BUILT_IN } from "../../timeline/snapshot/definitions.js";
import { partsOf, type World } from "../../world/world.js";
import { sleep } from "./waiting.js";

/** Commands can lead to more commands, through observers and the promises of spawns. */
const MAX_FLUSHES = 100;
/** How often commands are applied for a hook that waits while no ticks run. */
const ATTEND_MS = 20;

export interface GameHost {
  /** After each update. */
  stepped(): void;
  /** The world can run no more. */
  ended(): void;
  report(error: unknown): void;
}

/** A room's world, its replicator and its loop. */
export class Game {
  readonly net: Replicator;
  readonly #host: GameHost;
  /** What another process would know before it restores, and what has been reported since. */
  readonly #known: Set<string>;
  #isDisposed = false;

  constructor(
    readonly world: World,
    replication: ReplicatorOptions,
    host: GameHost,
  ) {
    this.#host = host;
    this.net = new Replicator(world, replication);
    this.#known = new Set(this.#definitions.keys());
    const dispose = () => {
      this.#isDisposed = true;
      host.ended();
    };
    world.use({ name: "colonnade:room", install() {}, settle: host.stepped, dispose });
  }

  run(): void {
    if (this.world.isRunning) return;
    this.world.start({
      onError: (error) => {
        this.#host.report(error);
        if (!isEcsError(error, "WORLD_HALTED")) return;
        this.world.stop();
        this.#host.ended();
      },
    });
  }

  /** Reports now what would otherwise come to light only at a shutdown. */
  checkDefinitions(): void {
    if (this.#definitions.size === this.#known.size) return;
    for (const [name, { info }] of this.#definitions) {
      if (this.#known.has(name)) continue;
      this.#known.add(name);
      const isSaved = info.kind !== "resource" && info.kind !== "event" && !info.traits.transient;
      if (!isSaved || BUILT_IN.includes(info)) continue;
      const message = `no other process could restore this room's ${name}: register it in createWorld`;
      this.#host.report(new EcsError("SNAPSHOT_MISMATCH", message));
    }
  }

  /** Applies the commands that wait. */
  async flush(): Promise<void> {
    const { commands } = this.world;
    for (let round = 0; round < MAX_FLUSHES && commands.pending > 0; round++) {
      this.#applyCommands();
      await sleep(0);
    }
  }

  /** Runs a hook. One that awaits a command would hang in a room that is opening, paused or ending. */
  async attend(hook: () => unknown): Promise<void> {
    const timer = setInterval(() => {
      if (this.#isDisposed) clearInterval(timer);
      else if (!this.world.isRunning && this.world.commands.pending > 0) this.#applyCommands();
    }, ATTEND_MS);
    try {
      await hook();
    } finally {
      clearInterval(timer);
    }
  }

  #applyCommands(): void {
    try {
      this.world.commands.flush();
    } catch (thrown) {
      this.#host.report(thrown);
    }
  }

  get #definitions() {
    return partsOf(this.world).storage.components.byName;
  }
}
