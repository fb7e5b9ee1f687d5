import {
  batch,
  type Context,
  createComponent,
  createContext,
  createMemo,
  type JSX,
  useContext,
} from "solid-js";
import type { WorldReader } from "../../schema/api/reader.js";
import type { Entity } from "../../schema/entity.js";
import type { Scope } from "../ui/hold.js";
import { provided, type Source, sourceOf } from "../ui/source.js";

const SourceContext = createContext<Source>();
export const ScopeContext = createContext<Scope>();

export function provide<T>(context: Context<T>, value: T, content: () => JSX.Element): JSX.Element {
  return createComponent(context.Provider, {
    value,
    get children() {
      return content();
    },
  });
}

/** Makes its content anew whenever the key differs. */
export function keyed<T>(key: () => T, content: (key: T) => JSX.Element): JSX.Element {
  const current = createMemo(key);
  return createMemo(() => content(current())) as unknown as JSX.Element;
}

/** Gives a `World` or a `Replica` to the components below. Another one makes them anew. */
export function WorldProvider(props: { world: WorldReader; children?: JSX.Element }): JSX.Element {
  return keyed(
    () => props.world,
    (world) => provide(SourceContext, sourceOf(world, batch), () => props.children),
  );
}

export const useSource = (): Source => provided(useContext(SourceContext), "WorldProvider");

/** What the provider was given. Name its type for more than reading: `useWorld<World>()`. */
export function useWorld<W extends WorldReader = WorldReader>(): W {
  return useSource().world as W;
}

export const useScope = (): Scope => provided(useContext(ScopeContext), "Entity");

/** The entity of the nearest `<Entity>` or `<Entities>` above. */
export const useEntity = (): Entity => useScope().entity;
