import { LiveWalkable } from "../query/query.js";
import type { Backend, BackendBody } from "../schema/api/world.js";
import { EcsError, expected, isRecord, LABEL, refuseAsync, show } from "../schema/errors/index.js";
import { backendStage, backendSystemOf } from "./backend-stage.js";
import type { Bound } from "./binder.js";
import { systemFailed } from "./failures.js";
import type { Stage } from "./turns.js";

/** A backend's body for a system, the error of its `prepare`, or nothing if it declines. */
type Answer = BackendBody | EcsError | undefined;

interface Attached {
  readonly backend: Backend;
  readonly answers: WeakMap<Bound, Answer>;
}

interface Host {
  restage(): void;
  stop(): void;
}

function prepare(backend: Backend, { scope, system }: Bound): Answer {
  try {
    const body = backend.prepare(backendSystemOf(scope)) ?? undefined;
    if (body === undefined) return undefined;
    if (typeof body.run !== "function") throw expected("it must return { run }, or nothing", body);
    refuseAsync(body.run, "run");
    return body;
  } catch (thrown) {
    const who = `prepare of backend ${show(backend.name)}, for ${system[LABEL]},`;
    return systemFailed(system, who, thrown);
  }
}

/** Those who may run a world's systems their own way. */
export class Backends {
  /** The newest first. */
  #attached: readonly Attached[] = [];
  #haltedBy: EcsError | undefined;

  constructor(private readonly host: Host) {}

  attach(backend: Backend): () => void {
    const { name, prepare } = isRecord(backend) ? backend : ({} as Partial<Backend>);
    if (typeof name !== "string" || typeof prepare !== "function")
      throw expected("a backend must be an object with name and prepare", backend);
    if (this.#attached.some((it) => it.backend.name === name)) {
      const message = `this world already has a backend ${show(name)}: detach that first`;
      throw new EcsError("DUPLICATE_NAME", message);
    }
    const attached = { backend, answers: new WeakMap() };
    this.#attached = [attached, ...this.#attached];
    this.host.restage();
    return () => {
      this.#attached = this.#attached.filter((it) => it !== attached);
      this.host.restage();
    };
  }

  get isHalted(): boolean {
    return this.#haltedBy !== undefined;
  }

  /** To be called before anything is staged. Halting drops all stages, so a step costs no check. */
  checkNotHalted(): void {
    const cause = this.#haltedBy;
    if (cause !== undefined) throw new EcsError("WORLD_HALTED", cause.message, { cause });
  }

  /** A system over events has no tables to hand out. */
  answerFor(bound: Bound): Answer {
    if (bound.system.events !== undefined) return undefined;
    for (const { backend, answers } of this.#attached) {
      if (!answers.has(bound)) {
        const body = prepare(backend, bound);
        answers.set(bound, body);
        if (!(body instanceof EcsError) && body?.release !== undefined)
          bound.releases.push(() => body.release?.());
      }
      const answer = answers.get(bound);
      if (answer !== undefined) return answer;
    }
    return undefined;
  }

  stageOf(bound: Bound, body: BackendBody | EcsError, runDefault?: Stage): Stage {
    if (body instanceof EcsError) return () => this.#failUnprepared(bound, body);
    const { scope, query } = bound;
    const halt = (error: EcsError) => {
      this.#haltedBy ??= error;
      this.host.restage();
      this.host.stop();
    };
    const selection = LiveWalkable.selectionOf(query);
    if (runDefault !== undefined) scope.lendContext();
    return backendStage({ scope, selection, runDefault, halt }, body);
  }

  /** The system fails in its turn, and the backend is asked again before the next. */
  #failUnprepared(bound: Bound, error: EcsError): never {
    for (const { answers } of this.#attached)
      if (answers.get(bound) === error) answers.delete(bound);
    this.host.restage();
    throw error;
  }
}
