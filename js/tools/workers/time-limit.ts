import { createContext, Script } from "node:vm";

/** The pool gives up first, and says why. */
const MARGIN = 500;
const MAX_TIMEOUT = 2 ** 31 - 1;

/**
 * Gives a way to run an action that throws if that outlasts the timeout. Deno's `terminate` does not
 * interrupt a loop, which would keep a core busy for good. Node's does, and its limit costs a thread a call.
 */
export function limitedTo(timeout: number): (action: () => void) => void {
  if (process.versions.deno === undefined || timeout + MARGIN > MAX_TIMEOUT)
    return (action) => action();
  const [script, scope] = [new Script("action()"), createContext()];
  return (action) => {
    scope.action = action;
    script.runInContext(scope, { timeout: Math.ceil(timeout + MARGIN) });
  };
}
