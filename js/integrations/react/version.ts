// Named imports of these would fail in an older React, before anything could say why.
import * as React from "react";
import { EcsError } from "../../schema/errors/index.js";

export const { useInsertionEffect, useSyncExternalStore } = React;

if (useSyncExternalStore === undefined) {
  const message = `colonnade/react needs React 18 or later, but found ${React.version}: upgrade it`;
  throw new EcsError("UNSUPPORTED_RUNTIME", message);
}
