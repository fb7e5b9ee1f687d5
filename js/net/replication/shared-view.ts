import type { TrackedStorage } from "../../changes/tracked-storage.js";
import { LiveQuery } from "../../query/query.js";
import type { AnyQuery } from "../../schema/api/reader.js";
import { checkOptions, EcsError, expected, LABEL } from "../../schema/errors/index.js";
import type { Link } from "./link.js";
import type { SharedView } from "./types.js";

export function checkRadius(radius: unknown, { index }: Link): asserts radius is number {
  if (typeof radius !== "number" || !(radius >= 0))
    throw expected("radius must be a number of 0 or more", radius);
  if (index !== undefined || radius === Infinity) return;
  const message = "this replicator sends everything to everyone, whatever the radius";
  throw new EcsError("INVALID_ARGUMENT", `${message}: give it a spatial index as its interest`);
}

export class LiveSharedView implements SharedView {
  readonly sources: AnyQuery;
  readonly radius: number;
  readonly #storage: TrackedStorage;

  constructor(link: Link, options: unknown) {
    const { storage } = link;
    checkOptions(options, "view", ["sources", "radius"]);
    const { sources, radius } = options;
    if (!(sources instanceof LiveQuery) || LiveQuery.selectionOf(sources).storage !== storage)
      throw expected("sources must be a query, made by the replicated world", sources);
    checkRadius(radius, link);
    this.#storage = storage;
    this.sources = sources;
    this.radius = radius;
    Object.freeze(this);
  }

  get [LABEL](): string {
    return "a view";
  }

  static check(view: unknown, storage: TrackedStorage): LiveSharedView {
    if (view instanceof LiveSharedView && view.#storage === storage) return view;
    throw expected("views takes what view() has made for this world", view);
  }
}
