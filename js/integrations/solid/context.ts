import { type Context, createComponent, createContext, createMemo, useContext } from "solid-js";
import type { WorldReader } from "../../schema/api/reader.js";
import type { Entity } from "../../schema/entity.js";
import type { Scope } from "../ui/hold.js";
import { provided, type Source, sourceOf } from "../ui/source.js";
import type { Content } from "./dialect.js";
import { solid } from "./version.js";

// Without a default, Solid 2 throws where there is no provider.
const SourceContext = createContext<Source | null>(null);
export const ScopeContext = createContext<Scope | null>(null);

export function provide<T>(context: Context<T>, value: T, content: () => Content): Content {
  return createComponent(solid.providerOf(context), {
    value,
    get children() {
      return content();
    },
  });
}

/** Makes its content anew whenever the key differs. */
export function keyed<T>(key: () => T, content: (key: T) => Content): Content {
  const current = createMemo(key);
  return createMemo(() => content(current())) as unknown as Content;
}

/**
 * Gives a `World` or a `Replica` to the components below. Another one makes them anew.
 *
 * Primitives return accessors, and take them too. Solid 2 applies updates in a microtask, so a test
 * calls `flush()` first. On Node, Solid updates only under `--conditions=browser`.
 */
export function WorldProvider(props: { world: WorldReader; children?: Content }): Content {
  return keyed(
    () => props.world,
    (world) => provide(SourceContext, sourceOf(world, solid.batch), () => props.children),
  );
}

export const useSource = (): Source =>
  provided(useContext(SourceContext) ?? undefined, "WorldProvider");

/** What the provider was given. Name its type for more than reading: `useWorld<World>()`. */
export function useWorld<W extends WorldReader = WorldReader>(): W {
  return useSource().world as W;
}

export const useScopeIfAny = (): Scope | undefined => useContext(ScopeContext) ?? undefined;

export const useScope = (): Scope => provided(useScopeIfAny(), "Entity");

/** The entity of the nearest `<Entity>` or `<Entities>` above. */
export const useEntity = (): Entity => useScope().entity;
