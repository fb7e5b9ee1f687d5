import { play, source } from "./game.js";

console.log(JSON.stringify({ kernel: play("kernel"), each: play("each"), source: source() }));
