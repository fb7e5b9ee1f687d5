import addRemove from "./add-remove.js";
import allocation from "./allocation.js";
import alternate from "./alternate.js";
import cascade from "./cascade.js";
import changes from "./changes.js";
import churn from "./churn.js";
import entityCycle from "./entity-cycle.js";
import fragIter from "./frag-iter.js";
import generations from "./generations.js";
import hierarchy from "./hierarchy.js";
import horde from "./horde.js";
import integrate from "./integrate.js";
import manyComponents from "./many-components.js";
import memory from "./memory.js";
import neighbours from "./neighbours.js";
import packed5 from "./packed-5.js";
import predict from "./predict.js";
import randomAccess from "./random-access.js";
import replicate from "./replicate.js";
import rollback from "./rollback.js";
import rooms from "./rooms.js";
import rustLimit from "./rust-limit.js";
import scaling from "./scaling.js";
import simpleIter from "./simple-iter.js";
import snapshot from "./snapshot.js";
import sorted from "./sorted.js";
import steer from "./steer.js";
import threads from "./threads.js";
import watchedWrite from "./watched-write.js";
import workers from "./workers.js";

/** In the order of the report. */
export const workloads = [
  horde,
  integrate,
  steer,
  entityCycle,
  addRemove,
  churn,
  randomAccess,
  alternate,
  memory,
  packed5,
  simpleIter,
  fragIter,
  manyComponents,
  changes,
  watchedWrite,
  sorted,
  hierarchy,
  cascade,
  neighbours,
  snapshot,
  rollback,
  replicate,
  predict,
  rooms,
  rustLimit,
  scaling,
  threads,
  workers,
  generations,
  allocation,
];
