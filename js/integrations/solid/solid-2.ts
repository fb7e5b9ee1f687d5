import { createEffect, createMemo, createRenderEffect, onCleanup, runWithOwner } from "solid-js";
import type { Dialect } from "./dialect.js";

// This is compiled against the declarations of Solid 1, hence the casts.
export const solid2: Dialect = {
  // Every write waits for a microtask, which comes before the frame is painted.
  batch: (run) => run(),
  memo: (compute, equals) => createMemo(compute, { equals } as never),
  effect: createEffect as Dialect["effect"],
  renderEffect: createRenderEffect as Dialect["renderEffect"],
  // A write under an owner is an error.
  changing: (change) => runWithOwner(null, change) as never,
  // So is one in `onCleanup`, but not in an effect's cleanup. That comes first, if the effect has run.
  changeOnCleanup(change) {
    let isDone = false;
    const once = () => {
      if (isDone) return;
      isDone = true;
      change();
    };
    solid2.renderEffect(
      () => {},
      () => once,
    );
    onCleanup(once);
  },
  providerOf: (context) => context as never,
};
