import { component, isEcsError, t, tag } from "colonnade";
import { expect } from "vitest";

export const Position = component("Position", { x: t.f32(), y: t.f32() });
export const Velocity = component("Velocity", { x: t.f32(), y: t.f32() });
export const Health = component("Health", { now: t.i32().default(100), hurt: t.bool() });
export const Frozen = tag("Frozen");

/** Asserts that `action` throws an `EcsError` with this code, and returns it. */
export function refusal(action, code, message) {
  let error;
  try {
    action();
  } catch (thrown) {
    error = thrown;
  }
  expect(isEcsError(error), `expected an EcsError, but got ${error?.stack ?? error}`).toBe(true);
  expect(error.code, error.message).toBe(code);
  if (message !== undefined) expect(error.message).toMatch(message);
  return error;
}

export const sorted = (entities) => [...entities].sort((a, b) => a - b);
