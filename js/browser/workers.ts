import { EcsError } from "../schema/errors/index.js";

export async function attachWorkers(): Promise<never> {
  const remedy = "without it, `parallel` bodies run on the world's thread";
  throw new EcsError("UNSUPPORTED_RUNTIME", `attachWorkers() needs the native addon: ${remedy}`);
}
