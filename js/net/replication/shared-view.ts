import type { TrackedStorage } from "../../changes/tracked-storage.js";
import { LiveQuery } from "../../query/query.js";
import type { AnyQuery } from "../../schema/api/reader.js";
import { Condition } from "../../schema/conditions.js";
import { checkOptions, EcsError, expected, LABEL } from "../../schema/errors/index.js";
import { NumberCodec } from "../../schema/fields/scalars.js";
import { FieldInfo } from "../../schema/info.js";
import { gather } from "../../store/gather.js";
import type { Link } from "./link.js";
import type { SharedView, ViewOptions } from "./types.js";

export function checkRadius(radius: unknown, { indexed }: Link): asserts radius is number {
  if (typeof radius !== "number" || !(radius >= 0))
    throw expected("radius must be a number of 0 or more", radius);
  if (indexed !== undefined || radius === Infinity) return;
  const message = "this replicator sends everything to everyone, whatever the radius";
  throw new EcsError("INVALID_ARGUMENT", `${message}: give it a spatial index as its interest`);
}

export function checkMargin(margin: unknown): asserts margin is number {
  if (typeof margin !== "number" || !(margin >= 0))
    throw expected("margin must be a number of 0 or more", margin);
}

function checkRange(field: FieldInfo, link: Link): void {
  if (field.component.kind !== "component" || !(field.codec instanceof NumberCodec))
    throw expected("radius must be a number, or a component's field of numbers", field);
  checkRadius(0, link);
}

let made = 0;

export class LiveSharedView implements SharedView {
  readonly sources: AnyQuery;
  readonly radius: ViewOptions["radius"];
  readonly margin: number;
  readonly #id = made++ >>> 0;
  /** Those of the sources that have a radius. */
  readonly #looking: AnyQuery;
  readonly #storage: TrackedStorage;

  constructor(link: Link, options: unknown) {
    const { storage } = link;
    checkOptions(options, "view", ["sources", "radius", "margin"]);
    const { sources, radius, margin = 0 } = options;
    if (!(sources instanceof LiveQuery) || LiveQuery.selectionOf(sources).storage !== storage)
      throw expected("sources must be a query, made by the replicated world", sources);
    if (radius instanceof FieldInfo) checkRange(radius, link);
    else checkRadius(radius, link);
    checkMargin(margin);
    const ranged = radius instanceof FieldInfo ? radius.component : undefined;
    this.#looking = ranged ? sources.and(Condition.has(ranged)) : sources;
    this.margin = margin;
    this.#storage = storage;
    this.sources = sources;
    this.radius = radius as ViewOptions["radius"];
    Object.freeze(this);
  }

  get [LABEL](): string {
    return "a view";
  }

  /** What the addon's `addSharedView` takes, before the peers. */
  static requestOf(view: LiveSharedView): [number, Float64Array, Float64Array, number] {
    const sources = view.#looking.entities();
    const radius: unknown = view.radius;
    const radii =
      radius instanceof FieldInfo
        ? gather(view.#storage, sources, radius, undefined)
        : [radius as number];
    return [view.#id, sources, Float64Array.from(radii), view.margin];
  }

  static check(view: unknown, storage: TrackedStorage): LiveSharedView {
    if (view instanceof LiveSharedView && view.#storage === storage) return view;
    throw expected("views takes what view() has made for this world", view);
  }
}
