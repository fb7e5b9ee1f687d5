import { mirrorOf } from "../../dist/store/public-store.js";

/** Throws `INTERNAL` if the native store contradicts itself. */
export function checkInvariants(world) {
  mirrorOf(world.store).change((native) => native.checkInvariants());
}
