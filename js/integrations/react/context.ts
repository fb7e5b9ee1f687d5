import { createContext, createElement, type ReactNode, useContext, useMemo } from "react";
import type { WorldReader } from "../../schema/api/reader.js";
import type { Entity } from "../../schema/entity.js";
import type { Scope } from "../ui/hold.js";
import { provided, type Source, sourceOf } from "../ui/source.js";

const SourceContext = createContext<Source | undefined>(undefined);
export const ScopeContext = createContext<Scope | undefined>(undefined);

/** Gives a `World` or a `Replica` to the components below. */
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
