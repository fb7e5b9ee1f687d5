import { type Accessor, createMemo, createSignal, untrack } from "solid-js";
import type { AnyQuery, Read } from "../../schema/api/reader.js";
import type { Entity } from "../../schema/entity.js";
import type { FieldType } from "../../schema/fields/types.js";
import { findInfo } from "../../schema/info.js";
import type { Term } from "../../schema/terms.js";
import type { AnyRelation, AnySingleton, Carried, Field, Pair } from "../../schema/types.js";
import { callbackIndex, observe } from "../ui/observe.js";
import * as readings from "../ui/readings.js";
import type { MaybeEntity, On, Whole } from "../ui/types.js";
import { type Reading, Watch } from "../ui/watch.js";
import { useScopeIfAny, useSource } from "./context.js";
import { solid } from "./version.js";

type Given<T> = T | Accessor<T>;
type GivenTerms = Given<Term>[] | [query: Given<AnyQuery>];

/** Definitions are functions too. */
const read = (given: unknown): unknown =>
  typeof given === "function" && findInfo(given) === undefined ? given() : given;

/** Solid 2 must be told that the world may change, and notify, while something renders. */
const TRIGGER = { equals: false, ownedWrite: true } as const;

export const createTrigger = (): [track: () => void, notify: () => void] =>
  createSignal(undefined, TRIGGER);

export function createReading<T>(describe: () => Reading): Accessor<T> {
  const source = useSource();
  const reading = solid.memo(describe, (a, b) => a.key.every((part, at) => part === b.key[at]));
  const watch = createMemo(() => new Watch(source, reading()));
  const [track, notify] = createTrigger();
  // Effects do not run in a server's render, which nothing would clean up.
  solid.effect(watch, (it) => it.subscribe(notify));
  const snapshot = createMemo(() => {
    track();
    return watch().snapshot();
  });
  // Another entity may have the same value. An object that was marked has changed within.
  return solid.memo(
    () => snapshot().value as T,
    (a, b) => Object.is(a, b) && !(a && untrack(reading).marked),
  );
}

/** One value, or `undefined` if the entity is dead or lacks it. */
export function createField<F extends Field>(
  entity: Given<MaybeEntity>,
  field: Given<F>,
): Accessor<Read<F> | undefined>;
export function createField<F extends Field<FieldType, "singleton">>(
  field: Given<F>,
): Accessor<Read<F>>;
export function createField(entity: unknown, field?: unknown): Accessor<unknown> {
  return createReading(() => readings.field(read(entity), read(field)));
}

/** A copy that stays the same object until a value differs, or `undefined`. */
export function createComponent<C extends Whole>(
  entity: Given<MaybeEntity>,
  component: C,
): Accessor<Read<C> | undefined>;
export function createComponent<C extends Whole>(
  entity: Given<MaybeEntity>,
  component: Accessor<C>,
): Accessor<Read<C> | undefined>;
export function createComponent<S extends AnySingleton>(singleton: S): Accessor<Read<S>>;
export function createComponent(entity: unknown, component?: unknown): Accessor<unknown> {
  return createReading(() => readings.component(read(entity), read(component)));
}

/** Whether the entity has a component, a tag or a pair. */
export function createHas(
  entity: Given<MaybeEntity>,
  definition: Given<Carried | Pair>,
): Accessor<boolean> {
  return createReading(() => readings.has(read(entity), read(definition)));
}

/** The entities that match, in the query's order. */
export function createQuery(...terms: GivenTerms): Accessor<readonly Entity[]> {
  return createReading(() => readings.query(terms.map(read)));
}

/** The first entity that matches, or `null`. */
export function createQueryFirst(...terms: GivenTerms): Accessor<Entity | null> {
  return createReading(() => readings.first(terms.map(read)));
}

/** The target of the entity's relation, or `null`. */
export function createTarget(
  entity: Given<MaybeEntity>,
  relation: Given<AnyRelation>,
): Accessor<Entity | null> {
  return createReading(() => readings.target(read(entity), read(relation)));
}

/** The sources of a relation, which is `ChildOf` by default. */
export function createChildren(
  parent: Given<MaybeEntity>,
  relation?: Given<AnyRelation>,
): Accessor<readonly Entity[]> {
  return createReading(() => readings.children(read(parent), read(relation)));
}

/** Observes until the owner is cleaned up. */
export const createOn: On<true> = (...given: unknown[]) => {
  const [source, scope] = [useSource(), useScopeIfAny()];
  const at = callbackIndex(given[0]);
  const current = () => {
    const now = given.map((it, index) => (index === at ? it : read(it)));
    const options = Object(now[3]);
    if ("entity" in options) now[3] = { ...options, entity: read(options.entity) };
    return now;
  };
  // With `existing` the observer runs at once, and what it reads must not start this again.
  solid.effect(current, (now) => untrack(() => observe(source, now, scope)));
};
