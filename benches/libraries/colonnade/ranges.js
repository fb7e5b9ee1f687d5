// The module of the `parallel` bodies: the loops of `chunks`, over a range of rows.
import { passes } from "../../workloads/shared/motion.js";
import { tableLoop } from "../shared/loops.js";

const overRange = (pass) =>
  tableLoop(pass, {
    signature: (aliases) => [...aliases, "start", "end"].join(", "),
    column: ({ alias, field }) => `${alias}.${field}`,
    from: "start",
    count: "end",
  });

export const integrate = overRange(passes.integrate);
export const steer = overRange(passes.steer);
