import type { EcsError, World } from "../../index.js";
import { show } from "../../schema/errors/index.js";
import type { Listener } from "../../store/listeners.js";
import { partsFor } from "../../world/world.js";
import { cut } from "./text.js";

const KEPT = 8;
const MAX_CHARACTERS = 1000;

export interface Failure {
  /** Its system's name or, without one, its code. */
  readonly source: string;
  /** The latest. */
  readonly message: string;
  readonly tick: number;
  readonly count: number;
}

/** What ticks and frames have thrown, whoever runs them. The program still gets each error. */
export class Failures {
  /** The latest comes last. */
  readonly #bySource = new Map<string, Failure>();
  readonly stop: () => void;

  constructor(private readonly world: World) {
    const { listeners } = partsFor("inspect", world).storage;
    const listener: Listener = {
      passFailed: (error) => {
        for (const it of [error, ...((error as EcsError).suppressed ?? [])]) this.#note(it);
      },
    };
    listeners.add(listener);
    this.stop = () => listeners.toggle(listener, false);
  }

  list(): Failure[] {
    return [...this.#bySource.values()];
  }

  #note(error: unknown): void {
    const { system, code, message = show(error) } = Object(error) as Partial<EcsError>;
    const source = system ?? code ?? "";
    const count = (this.#bySource.get(source)?.count ?? 0) + 1;
    const { tick } = this.world;
    this.#bySource.delete(source);
    this.#bySource.set(source, { source, message: cut(message, MAX_CHARACTERS), tick, count });
    const [oldest] = this.#bySource.keys();
    if (this.#bySource.size > KEPT) this.#bySource.delete(oldest);
  }
}
