// biome-ignore-all lint/correctness/useExhaustiveDependencies: the caller's list stands for `start`
import { useEffect, useLayoutEffect, useMemo } from "react";
import { useInsertionEffect } from "./version.js";

class Lifetime {
  isMounted = false;
  isConnected = false;
  stop: (() => void) | undefined;

  end(): void {
    const { stop } = this;
    this.stop = undefined;
    stop?.();
  }
}

/**
 * A layout effect that goes on while Suspense hides the component, and through StrictMode's trial
 * unmounts. Both clean up layout effects, and the latter passive ones too, but not insertion effects.
 */
export function useLifetime(start: () => () => void, dependencies: readonly unknown[]): void {
  const life = useMemo(() => new Lifetime(), dependencies);
  // It only takes note: observers may set state, which an insertion effect must not.
  useInsertionEffect(() => {
    life.isMounted = true;
    return () => {
      life.isMounted = false;
    };
  }, [life]);
  useLayoutEffect(() => {
    life.isConnected = true;
    life.stop ??= start();
    return () => {
      if (!life.isMounted) life.end();
    };
  }, [life]);
  useEffect(() => {
    life.isConnected = true;
    return () => {
      life.isConnected = false;
      if (!life.isMounted) life.end();
      // React 18 cleans up no insertion effect of what is unmounted while hidden. A trial is over by then.
      else queueMicrotask(() => life.isConnected || life.end());
    };
  }, [life]);
}
