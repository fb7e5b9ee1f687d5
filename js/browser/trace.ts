import "./engine.js";

export * from "../tools/trace/index.js";
