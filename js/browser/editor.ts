import "./engine.js";

export * from "../tools/editor/index.js";
