import { threadId } from "node:worker_threads";

export function move(p, v, start, end, { dt, drag, wind }) {
  for (let row = start; row < end; row++) {
    p.x[row] += (v === null ? wind.x : v.x[row] * drag[0]) * dt;
    p.y[row] += v === null ? 0 : v.y[row] * dt;
  }
}

export function everyKind(it, start, end, { entities, tick, flag }) {
  for (let row = start; row < end; row++) {
    for (const name of ["f64", "i8", "u16", "u32"]) it[name][row] += entities[row] - tick;
    it.on[row] = flag ? 1 : 0;
    it.self[row] = entities[row];
    it.pair[2 * row + 1] = it.pair[2 * row] + 1;
  }
}

export function readLabel(it) {
  it.label.get(0);
}

export function hurtTheWeak(health, start, end) {
  for (let row = start; row < end; row++) health.now[row] -= health.now[row] < 10 ? 1 : 0;
}

export function sign(health, start, end) {
  health.now.fill(threadId, start, end);
}

/** Row 0 waits for a write to the last row, which only another thread with the same memory can make. */
export function meet(health, start, end, { entities }) {
  health.now.fill(threadId, start, end);
  while (start === 0 && Atomics.load(health.now, entities.length - 1) === 100);
}

export function throwAtNegative(health, start, end) {
  for (let row = start; row < end; row++) {
    if (health.now[row] < 0) throw new RangeError(`row ${row}`);
    health.now[row]++;
  }
}

export function meddle(_health, _start, _end, { list, wind }) {
  if (list) list[0]++;
  else wind.x++;
}

export function throwFunction() {
  throw { message: "cannot be cloned", detail() {} };
}

export function exit() {
  process.exit(3);
}

export function exitLater() {
  setTimeout(() => {
    throw new Error("late");
  });
}

export function rejectLater() {
  Promise.reject(new Error("late"));
}

export function sleepForEver() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

export async function waits() {}
