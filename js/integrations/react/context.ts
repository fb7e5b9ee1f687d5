import { createContext, createElement, type ReactNode, useContext, useMemo } from "react";
import type { WorldReader } from "../../schema/api/reader.js";
import type { Entity } from "../../schema/entity.js";
import type { Scope } from "../ui/hold.js";
import { provided, type Source, sourceOf } from "../ui/source.js";

const SourceContext = createContext<Source | undefined>(undefined);
export const ScopeContext = createContext<Scope | undefined>(undefined);

/**
 * Gives a `World` or a `Replica` to the components below.
 *
 * What is mounted is read in each `requestAnimationFrame`, so a hidden tab reads nothing. Where
 * there is none, a timer keeps the process alive until all is unmounted. Hooks take `null` and dead
 * entities.
 */
export function WorldProvider(props: { world: WorldReader; children?: ReactNode }): ReactNode {
  const value = useMemo(() => sourceOf(props.world), [props.world]);
  return createElement(SourceContext.Provider, { value }, props.children);
}

export const useSource = (): Source => provided(useContext(SourceContext), "WorldProvider");

/** What the provider was given. Name its type for more than reading: `useWorld<World>()`. */
export function useWorld<W extends WorldReader = WorldReader>(): W {
  return useSource().world as W;
}

export const useScope = (): Scope => provided(useContext(ScopeContext), "Entity");

/** The entity of the nearest `<Entity>` or `<Entities>` above. */
export const useEntity = (): Entity => useScope().entity;
