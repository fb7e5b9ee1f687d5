// biome-ignore-all lint/correctness/useExhaustiveDependencies: keys stand for what is made anew in each render
import { useContext, useEffect, useMemo, useRef } from "react";
import type { AnyQuery, Read } from "../../schema/api/reader.js";
import type { Entity } from "../../schema/entity.js";
import { checkFunction } from "../../schema/errors/index.js";
import type { FieldType } from "../../schema/fields/types.js";
import type { Term } from "../../schema/terms.js";
import type { AnyRelation, AnySingleton, Carried, Field, Pair } from "../../schema/types.js";
import { scopeOf } from "../ui/hold.js";
import { callbackIndex, handlesOf, observe } from "../ui/observe.js";
import * as readings from "../ui/readings.js";
import type { MaybeEntity, On, Whole } from "../ui/types.js";
import { type Reading, Watch } from "../ui/watch.js";
import { ScopeContext, useSource } from "./context.js";
import { useInsertionEffect, useSyncExternalStore } from "./version.js";

export function useReading<T>(reading: Reading): T {
  const source = useSource();
  const { subscribe, snapshot } = useMemo(
    () => new Watch(source, reading),
    [source, ...reading.key],
  );
  return useSyncExternalStore(subscribe, snapshot, snapshot).value as T;
}

/** One value, or `undefined` if the entity is dead or lacks it. */
export function useField<F extends Field>(entity: MaybeEntity, field: F): Read<F> | undefined;
export function useField<F extends Field<FieldType, "singleton">>(field: F): Read<F>;
export function useField(entity: unknown, field?: unknown): unknown {
  return useReading(readings.field(entity, field));
}

/** A copy that stays the same object until a value differs, or `undefined`. */
export function useComponent<C extends Whole>(
  entity: MaybeEntity,
  component: C,
): Read<C> | undefined;
export function useComponent<S extends AnySingleton>(singleton: S): Read<S>;
export function useComponent(entity: unknown, component?: unknown): unknown {
  return useReading(readings.component(entity, component));
}

export function useHas(entity: MaybeEntity, definition: Carried | Pair): boolean {
  return useReading(readings.has(entity, definition));
}

/** The entities that match, in the query's order. */
export function useQuery(...terms: Term[] | [query: AnyQuery]): readonly Entity[] {
  return useReading(readings.query(terms));
}

export function useQueryFirst(...terms: Term[] | [query: AnyQuery]): Entity | null {
  return useReading(readings.first(terms));
}

export function useTarget(entity: MaybeEntity, relation: AnyRelation): Entity | null {
  return useReading(readings.target(entity, relation));
}

/** The sources of a relation, which is `ChildOf` by default. */
export function useChildren(parent: MaybeEntity, relation?: AnyRelation): readonly Entity[] {
  return useReading(readings.children(parent, relation));
}

/** Observes while the component is mounted, always with the callback of its last render. */
export const useOn: On<false> = (...given: unknown[]) => {
  const [source, scope] = [useSource(), useContext(ScopeContext)];
  const [event, subject, , options] = given as (Record<string, unknown> | undefined)[];
  const at = callbackIndex(event);
  checkFunction(given[at], "an observer");
  const callback = given[at] as (...parameters: unknown[]) => void;
  const latest = useRef(callback);
  useInsertionEffect(() => {
    latest.current = callback;
  });
  const about = at === 1 ? null : readings.identityOf(subject);
  // Only the scopes of its own handles concern it, and another of those stands for another entity.
  const owners = handlesOf(given).map((entity) => entity && scopeOf(entity, scope)?.isLost);
  useEffect(() => {
    const call = (...parameters: unknown[]) => latest.current(...parameters);
    return observe(source, given.with(at, call), scope);
  }, [
    source,
    event,
    about,
    options?.existing,
    options?.entity,
    "entity" in Object(options),
    ...owners,
  ]);
};
