import "./engine.js";

export * from "../net/replication/index.js";
