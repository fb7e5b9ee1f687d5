import {
  createEffect,
  createMemo,
  createRenderEffect,
  createRoot,
  createSignal,
  onCleanup,
  runWithOwner,
  untrack,
} from "solid-js";
import type { Dialect } from "./dialect.js";

export const solid1: Dialect = {
  // Solid 2 has no `batch` to import. Writes that are made during an update join that update.
  batch: (run) =>
    createRoot((dispose) => {
      const [isDue, setDue] = createSignal(false);
      createMemo(() => isDue() && runWithOwner(null, run));
      setDue(true);
      dispose();
    }),
  memo: (compute, equals) => createMemo(compute, undefined, { equals }),
  effect: (compute, start) =>
    createEffect(() => {
      const value = compute();
      onCleanup(untrack(() => start(value)));
    }),
  renderEffect: (compute, apply) =>
    createRenderEffect(() => {
      const value = compute();
      untrack(() => apply(value));
    }),
  changing: (change) => change(),
  changeOnCleanup: onCleanup,
  providerOf: (context) => context.Provider,
};
