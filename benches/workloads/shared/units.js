// What the workloads about changes and order have in common.
import { Population } from "./data.js";

export const SCORES = 65536;

export const schema = { Score: { value: "i32" }, Unit: { id: "i32", marked: "i32" } };

/** None of them is marked. */
export const spawnUnits = (world, count) =>
  Population.spawn(world, count, { Score: { value: SCORES }, Unit: { id: 65536, marked: 0 } });
