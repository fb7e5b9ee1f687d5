import { EcsError } from "../schema/errors/index.js";

export async function inspect(): Promise<never> {
  throw new EcsError("UNSUPPORTED_RUNTIME", "inspect() starts a server, which a browser cannot");
}
