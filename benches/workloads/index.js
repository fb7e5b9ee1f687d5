import addRemove from "./add-remove.js";
import allocation from "./allocation.js";
import alternate from "./alternate.js";
import entityCycle from "./entity-cycle.js";
import fragIter from "./frag-iter.js";
import generations from "./generations.js";
import integrate from "./integrate.js";
import manyComponents from "./many-components.js";
import memory from "./memory.js";
import packed5 from "./packed-5.js";
import randomAccess from "./random-access.js";
import rooms from "./rooms.js";
import rustLimit from "./rust-limit.js";
import scaling from "./scaling.js";
import simpleIter from "./simple-iter.js";
import steer from "./steer.js";
import threads from "./threads.js";

/** In the order of the report. */
export const workloads = [
  integrate,
  steer,
  entityCycle,
  addRemove,
  randomAccess,
  alternate,
  memory,
  packed5,
  simpleIter,
  fragIter,
  manyComponents,
  rooms,
  rustLimit,
  scaling,
  threads,
  generations,
  allocation,
];
