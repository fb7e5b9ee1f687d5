import { layout } from "../host/addon.js";
import { allocateExchange } from "../host/allocate.js";
import type { RayHit, SearchOptions } from "../schema/api/spatial.js";
import type { Entity } from "../schema/entity.js";
import {
  checkFunction,
  checkOptions,
  EcsError,
  expected,
  LABEL,
  refuseAsync,
  show,
} from "../schema/errors/index.js";
import type { SpatialInfo } from "../schema/spatial.js";

const SEARCHES = {
  within: { code: layout.searchWithin, vectors: 1, distances: 1 },
  count: { code: layout.searchCount, vectors: 1, distances: 1 },
  nearest: { code: layout.searchNearest, vectors: 1, distances: 1 },
  raycast: { code: layout.searchRaycast, vectors: 2, distances: 1 },
  inBox: { code: layout.searchInBox, vectors: 2, distances: 0 },
  pairs: { code: layout.searchPairs, vectors: 0, distances: 1 },
};
type Method = keyof typeof SEARCHES;

const OPTIONS = ["except", "where"];
const OPTIONS_WITH_LIMIT = [...OPTIONS, "limit"];
const UNLIMITED = Number.POSITIVE_INFINITY;
type Options = SearchOptions & { readonly limit: number };
const NO_OPTIONS: Options = { limit: UNLIMITED };
/** How many more hits are asked for each time that a `where` has refused them all. */
const GROWTH = 4;

/** Where the answers come from. */
export interface SearchSource {
  /** `src/bindings/spatial.rs` says what is exchanged. */
  ask(exchange: Float64Array): number;
}

/** Holds a request and then its answer, which is copied before any `where` could search again. */
let room = allocateExchange(Float64Array, 1024);

/** The public face of a spatial index. */
export class Searches {
  readonly #info: SpatialInfo;
  readonly #source: SearchSource;
  readonly #refresh: (() => void) | undefined;

  /** `refresh` runs before each search. */
  constructor(info: SpatialInfo, source: SearchSource, refresh?: () => void) {
    this.#info = info;
    this.#source = source;
    this.#refresh = refresh;
  }

  within(...given: unknown[]): Entity[] {
    return this.#entities("within", given, this.#begin("within", given));
  }

  count(...given: unknown[]): number {
    const options = this.#begin("count", given);
    if (options.where !== undefined) return this.#entities("within", given, options).length;
    return this.#ask("count", given, options, options.limit)[0];
  }

  nearest(...given: unknown[]): Entity | null {
    return this.#firstHit("nearest", given)?.entity ?? null;
  }

  raycast(...given: unknown[]): RayHit | null {
    return this.#firstHit("raycast", given);
  }

  inBox(...given: unknown[]): Entity[] {
    return this.#entities("inBox", given, this.#begin("inBox", given));
  }

  pairs(distance: unknown = 0, ...rest: unknown[]): [Entity, Entity][] {
    const options = this.#begin("pairs", [distance, ...rest]);
    const { where } = options;
    const found = this.#ask("pairs", [distance], options) as Entity[];
    const pairs: [Entity, Entity][] = [];
    for (let at = 0; at < found.length; at += 2) {
      if (!where || (where(found[at]) && where(found[at + 1])))
        pairs.push([found[at], found[at + 1]]);
    }
    return pairs;
  }

  #entities(method: Method, given: unknown[], options: Options): Entity[] {
    const { where, limit } = options;
    if (where === undefined) return this.#ask(method, given, options, limit) as Entity[];
    const accepted: Entity[] = [];
    for (let judged = 0, asked = limit; accepted.length < limit; asked *= GROWTH) {
      const found = this.#ask(method, given, options, asked) as Entity[];
      for (; judged < found.length && accepted.length < limit; judged++)
        if (where(found[judged])) accepted.push(found[judged]);
      if (found.length < asked) break;
    }
    return accepted;
  }

  #firstHit(method: Method, given: unknown[]): RayHit | null {
    const options = this.#begin(method, given);
    const { where } = options;
    for (let refused = 0, limit = 1; ; refused = limit, limit *= GROWTH) {
      const found = this.#ask(method, given, options, limit);
      for (let at = 2 * refused; at < found.length; at += 2) {
        const entity = found[at] as Entity;
        if (where === undefined || where(entity)) return { entity, distance: found[at + 1] };
      }
      if (found.length < 2 * limit) return null;
    }
  }

  /** Checks the arguments, brings the index up to date, and returns the options. */
  #begin(method: Method, given: unknown[]): Options {
    const { vectors, distances } = SEARCHES[method];
    const wanted = vectors * this.#info.dimensions + distances;
    let numbers = 0;
    while (typeof given[numbers] === "number") numbers++;
    if (numbers !== wanted || given.length > wanted + 1) throw this.#misuse(method, wanted, given);
    const options = given[wanted] === undefined ? NO_OPTIONS : checked(given[wanted], method);
    this.#refresh?.();
    return options;
  }

  #misuse(method: Method, wanted: number, given: unknown[]): EcsError {
    const { dimensions, [LABEL]: label } = this.#info;
    const numbers = wanted === 1 ? "a number" : `${wanted} numbers`;
    const rule = `${label} is ${dimensions}D, so ${method} takes ${numbers} and then perhaps { except, where }`;
    return new EcsError("INVALID_ARGUMENT", `${rule}, but got (${given.map(show).join(", ")})`);
  }

  #ask(method: Method, given: unknown[], options: Options, limit = UNLIMITED): number[] {
    const { code, vectors, distances } = SEARCHES[method];
    const { dimensions } = this.#info;
    const numbers = given as number[];
    const exchange = room;
    let next = 0;
    exchange[0] = code;
    for (let at = 0; at < 6; at++)
      exchange[1 + at] = at < 3 * vectors && at % 3 < dimensions ? numbers[next++] : 0;
    exchange[7] = distances > 0 ? numbers[next] : 0;
    exchange[8] = options.except ?? 0;
    exchange[9] = limit;
    const length = this.#source.ask(exchange);
    if (length > exchange.length) {
      room = allocateExchange(Float64Array, 2 * length);
      return this.#ask(method, given, options, limit);
    }

    const found: number[] = [];
    for (let at = 0; at < length; at++) found.push(exchange[at]);
    return found;
  }
}

function checked(options: unknown, method: Method): Options {
  checkOptions(
    options,
    method,
    method === "within" || method === "count" ? OPTIONS_WITH_LIMIT : OPTIONS,
  );
  const { except, where, limit = UNLIMITED } = options;
  if (typeof limit !== "number" || !(limit >= 0) || Math.floor(limit) !== limit)
    throw expected("limit must be a whole number from 0 on, or Infinity", limit);
  if (except !== undefined && except !== null && typeof except !== "number")
    throw expected("except must be an entity or null", except);
  if (where !== undefined) {
    checkFunction(where, "where");
    refuseAsync(where, "where");
  }
  return { except, where, limit } as Options;
}
