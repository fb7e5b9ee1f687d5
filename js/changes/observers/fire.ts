import type { Call } from "../../model/observer.js";
import { failure } from "../../schema/errors/index.js";
import { OBSERVER } from "../../store/mode.js";
import type { TrackedStorage } from "../tracked-storage.js";

/** Makes the calls in their observers' order, as part of an iteration. One that throws stops no other. */
export function fire(storage: TrackedStorage, calls: Call[]): void {
  if (calls.length > 0) storage.mode.during(OBSERVER, () => callAll(storage, calls));
}

function callAll({ comparison, tracer, commandBuffer }: TrackedStorage, calls: Call[]): void {
  const activity = () => (commandBuffer.queue?.length ?? 0) + comparison.writeCount();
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
        if (commandBuffer.reactions === undefined) callback(...calls[at][1]);
        else commandBuffer.reactions.tell(observer, calls[at][1]);
      } catch (cause) {
        commandBuffer.report(failure("OBSERVER_FAILED", label, cause));
      }
    }
    tracer?.end(mark, at - first);
    if (activity() !== before) commandBuffer.culprit = label;
  }
}
