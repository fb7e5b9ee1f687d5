// Each entry in this folder imports this first.
import { chosen } from "../host/engine.js";
import { wasmEngine } from "../host/wasm/index.js";

chosen.engine ??= wasmEngine();
