import { collide, fly } from "./flight.js";
import { fire, flyRockets } from "./weapons.js";

/** The systems that both sides run, in this order. */
export const PREDICTED = [collide, fly, fire, flyRockets];
