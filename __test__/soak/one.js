import { SCENARIOS } from "./scenarios.js";

const [name, scale] = process.argv.slice(2);
console.log(await SCENARIOS[name](Number(scale)));
