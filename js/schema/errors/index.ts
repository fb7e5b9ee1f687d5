// How a call refuses its input, or fails.
export * from "./arity.js";
export * from "./check.js";
export * from "./error.js";
export * from "./several.js";
