import {
  type Accessor,
  createMemo,
  createRenderEffect,
  createSignal,
  type JSX,
  mapArray,
  onCleanup,
  untrack,
} from "solid-js";
import { checkFunction } from "../schema/check.js";
import type { Entity as Handle } from "../schema/entity.js";
import type { Read } from "../schema/reader.js";
import type { BundleLike } from "../schema/types.js";
import { DeclaredBundle, declareEntity } from "../ui/declared.js";
import * as readings from "../ui/readings.js";
import type { MaybeEntity, Selected, Whole } from "../ui/types.js";
import { EntityContext, keyed, provide, useEntity, useWorld } from "./context.js";
import { createComponent, createReading } from "./primitives.js";

interface WithContent {
  children?: JSX.Element | ((entity: Handle) => JSX.Element);
}

function scope(entity: Handle, props: WithContent): JSX.Element {
  return provide(EntityContext, entity, () => {
    const content = props.children;
    // As in Solid's own `Show`, a function without parameters is an element.
    const takesEntity = typeof content === "function" && content.length > 0;
    return takesEntity ? untrack(() => content(entity)) : (content as JSX.Element);
  });
}

function createSpawned(): Accessor<MaybeEntity> {
  const [entity, setEntity] = createSignal<Handle>();
  onCleanup(declareEntity(useWorld(), setEntity));
  return entity;
}

/**
 * Renders its children while the entity is alive. Without the `entity` prop it spawns one, and
 * despawns that when it is cleaned up.
 */
export function Entity(props: { entity?: MaybeEntity } & WithContent): JSX.Element {
  const entity = "entity" in props ? () => props.entity : createSpawned();
  const isAlive = createReading<boolean>(() => readings.isAlive(entity()));
  return keyed(
    () => isAlive() && entity(),
    (shown) => (shown ? scope(shown, props) : null),
  );
}

/** Renders its children once for each entity that matches a query or a list of terms. */
export function Entities(props: { query: Selected } & WithContent): JSX.Element {
  const entities = createReading<Handle[]>(() => readings.query(readings.termsOf(props.query)));
  return createMemo(mapArray(entities, (entity) => scope(entity, props))) as unknown as JSX.Element;
}

type Reads<C> = { read: C; children: (value: Accessor<Read<C>>) => JSX.Element };

function added(bundle: () => BundleLike): JSX.Element {
  const declared = new DeclaredBundle(useWorld(), useEntity());
  onCleanup(() => declared.dispose());
  createRenderEffect(() => declared.set(bundle()));
  return null;
}

function shown(props: Reads<Whole>): JSX.Element {
  const content = untrack(() => props.children);
  checkFunction(content, "the child of <Component read>");
  const value = createComponent(useEntity(), () => props.read);
  // The children may read once more while they are being taken down.
  let last: Read<Whole>;
  const present = () => {
    last = value() ?? last;
    return last;
  };
  return keyed(
    () => value() !== undefined,
    (isThere) => (isThere ? untrack(() => content(present)) : null),
  );
}

/** `read` renders a component of the entity above while it has it; `add` gives it a bundle. */
export function Component<C extends Whole>(props: Reads<C> | { add: BundleLike }): JSX.Element {
  return "add" in props ? added(() => props.add) : shown(props as Reads<Whole>);
}
