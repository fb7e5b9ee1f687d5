import "./engine.js";

export * from "../net/prediction/index.js";
