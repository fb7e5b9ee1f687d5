import type { Storage } from "../native/storage.js";
import { failure } from "../schema/check.js";
import type { Condition } from "../schema/conditions.js";
import type { Entity } from "../schema/entity.js";
import type { ComponentInfo } from "../schema/info.js";

export type ComponentEvent = "add" | "remove" | "change" | "enable" | "disable";
export type ObservedEvent = ComponentEvent | "enter" | "exit" | "despawn" | "restore";

export interface Observer {
  /** Its place in the order of registration. */
  readonly order: number;
  readonly event: ObservedEvent;
  readonly callback: (...parameters: unknown[]) => unknown;
  /** How errors name it. */
  readonly label: string;
  /** Without one, it observes any. */
  readonly info?: ComponentInfo;
  readonly target?: number;
  readonly entity?: Entity;
  readonly condition?: Condition;
  isActive: boolean;
}

export type Call = [observer: Observer, parameters: unknown[]];

/** Makes the calls in their observers' order, as part of a walk. One that throws stops no other. */
export function fire({ comparison, tracer, walks }: Storage, calls: Call[]): void {
  const activity = () => (walks.queue?.length ?? 0) + comparison.writeCount();
  calls.sort(([a], [b]) => a.order - b.order);
  for (let at = 0; at < calls.length; ) {
    const [observer] = calls[at];
    const { callback, label } = observer;
    const before = activity();
    const first = at;
    const mark = tracer?.begin("observer", label) ?? 0;
    for (; at < calls.length && calls[at][0] === observer; at++) {
      try {
        if (!observer.isActive) continue;
        if (walks.reactions === undefined) callback(...calls[at][1]);
        else walks.reactions.tell(observer, calls[at][1]);
      } catch (cause) {
        walks.report(failure("OBSERVER_FAILED", label, cause));
      }
    }
    tracer?.end(mark, at - first);
    if (activity() !== before) walks.culprit = label;
  }
}
