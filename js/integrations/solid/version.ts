import { createContext, createSignal } from "solid-js";
import { EcsError } from "../../schema/errors/index.js";
import type { Dialect } from "./dialect.js";
import { solid1 } from "./solid-1.js";
import { solid2 } from "./solid-2.js";

/** Solid exports no version. Since 2 a context is its own provider, and since 1 a setter takes a function. */
function installedDialect(): Dialect {
  const context = createContext();
  if (typeof context === "function") return solid2;
  const [isUpdated, update] = createSignal(false);
  update(() => true);
  if (isUpdated() === true && "Provider" in context) return solid1;
  const message = "colonnade/solid needs Solid 1 or 2: run `npm install solid-js@2`";
  throw new EcsError("UNSUPPORTED_RUNTIME", message);
}

export const solid = installedDialect();
