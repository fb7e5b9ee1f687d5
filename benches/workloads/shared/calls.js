import { colonnade, speedOf } from "../../harness/entrants.js";
import { compile } from "../../libraries/shared/loops.js";

/** A function of a list that makes `call` for each entity, in a loop with code of its own. */
export const forEachEntity = (call) =>
  compile("(entities) => { for (let i = 0; i < entities.length; i++) call(entities[i]); }", {
    call,
  });

/** The target is for values written in the call, as users write them; prepared ones are shown beside it. */
export const singleCallEntrants = (rival, factor) => [
  colonnade("one at a time", { options: { newBundles: true }, target: speedOf(rival, factor) }),
  colonnade("one at a time, prepared values", { target: speedOf(rival) }),
];
