import { type Accessor, createMemo, mapArray, untrack } from "solid-js";
import type { Read } from "../../schema/api/reader.js";
import type { Entity as Handle } from "../../schema/entity.js";
import { checkFunction } from "../../schema/errors/index.js";
import type { BundleLike } from "../../schema/types.js";
import { DeclaredBundle, declareEntity } from "../ui/declared.js";
import type { Scope } from "../ui/hold.js";
import * as readings from "../ui/readings.js";
import type { MaybeEntity, Selected, Whole } from "../ui/types.js";
import {
  keyed,
  provide,
  ScopeContext,
  useEntity,
  useScope,
  useScopeIfAny,
  useSource,
  useWorld,
} from "./context.js";
import type { Content } from "./dialect.js";
import { createComponent, createReading, createTrigger } from "./primitives.js";
import { solid } from "./version.js";

interface WithContent {
  children?: Content | ((entity: Handle) => Content);
}

function scoped(scope: Scope, props: WithContent): Content {
  return provide(ScopeContext, { ...scope, outer: useScopeIfAny() }, () => {
    const content = props.children;
    // As in Solid's own `Show`, a function without parameters is an element.
    const takesEntity = typeof content === "function" && content.length > 0;
    return takesEntity ? untrack(() => content(scope.entity)) : (content as Content);
  });
}

function createSpawned(): Accessor<Scope | undefined> {
  const world = useWorld();
  // Not in a signal, where Solid 2 would show the first entity only after the first render.
  let spawned: Scope | undefined;
  const [track, notify] = createTrigger();
  const despawn = solid.changing(() =>
    declareEntity(world, (scope) => {
      const isFirst = spawned === undefined;
      spawned = scope;
      if (!isFirst) notify();
    }),
  );
  solid.changeOnCleanup(despawn);
  return () => {
    track();
    return spawned;
  };
}

function createGiven(props: { entity?: MaybeEntity }): Accessor<Scope | undefined> {
  const given = createMemo(() => props.entity);
  return createMemo(() => {
    const entity = given();
    return entity === null || entity === undefined ? undefined : { entity };
  });
}

/**
 * Renders its children while the entity is alive. Without the `entity` prop it spawns one, and
 * despawns that when it is cleaned up.
 */
export function Entity(props: { entity?: MaybeEntity } & WithContent): Content {
  const scope = "entity" in props ? createGiven(props) : createSpawned();
  const isAlive = createReading<boolean>(() => readings.isAlive(scope()?.entity));
  return keyed(
    () => isAlive() && scope(),
    (shown) => (shown ? scoped(shown, props) : null),
  );
}

/** Renders its children once for each entity that matches a query or a list of terms. */
export function Entities(props: { query: Selected } & WithContent): Content {
  const entities = createReading<Handle[]>(() => readings.query(readings.termsOf(props.query)));
  const world = useWorld();
  const row = (entity: Handle) =>
    scoped(
      { entity, accepts: () => untrack(() => readings.isListed(world, props.query, entity)) },
      props,
    );
  return createMemo(mapArray(entities, row)) as unknown as Content;
}

type Reads<C> = { read: C; children: (value: Accessor<Read<C>>) => Content };

function added(bundle: () => BundleLike): Content {
  const scope = useScope();
  const declared = new DeclaredBundle(useSource(), scope);
  solid.changeOnCleanup(() => declared.dispose());
  solid.renderEffect(bundle, (now) => solid.changing(() => declared.set(now, scope)));
  return null;
}

function shown(props: Reads<Whole>): Content {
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
export function Component<C extends Whole>(props: Reads<C> | { add: BundleLike }): Content {
  return "add" in props ? added(() => props.add) : shown(props as Reads<Whole>);
}
