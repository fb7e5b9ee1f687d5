import {
  createElement,
  Fragment,
  memo,
  type ReactNode,
  useContext,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import type { Read, WorldReader } from "../../schema/api/reader.js";
import type { Entity as Handle } from "../../schema/entity.js";
import { checkFunction } from "../../schema/errors/index.js";
import type { BundleLike } from "../../schema/types.js";
import { DeclaredBundle, declareEntity } from "../ui/declared.js";
import { type Scope, scopeOf } from "../ui/hold.js";
import * as readings from "../ui/readings.js";
import type { MaybeEntity, Selected, Whole } from "../ui/types.js";
import { ScopeContext, useEntity, useScope, useSource, useWorld } from "./context.js";
import { useComponent, useReading } from "./hooks.js";
import { useLifetime } from "./lifetime.js";
import { useInsertionEffect } from "./version.js";

type Content = ReactNode | ((entity: Handle) => ReactNode);

/** A component of its own, so that a function's hooks belong to one entity. */
function Inner({ content }: { content: Content }): ReactNode {
  const entity = useEntity();
  return typeof content === "function" ? content(entity) : content;
}

interface ScopedProps {
  entity: Handle;
  content: Content;
  isLost?: () => boolean;
  lists?: (entity: Handle) => boolean;
}

const Scoped = memo(({ entity, content, isLost, lists }: ScopedProps) => {
  const outer = useContext(ScopeContext);
  const value = useMemo(
    () => ({ entity, outer, isLost, accepts: lists && (() => lists(entity)) }),
    [entity, outer, isLost, lists],
  );
  return createElement(ScopeContext.Provider, { value }, createElement(Inner, { content }));
});

function Shown({
  entity,
  ...rest
}: Omit<ScopedProps, "entity"> & { entity: MaybeEntity }): ReactNode {
  const isAlive = useReading<boolean>(readings.isAlive(entity));
  return isAlive && entity ? createElement(Scoped, { entity, ...rest }) : null;
}

function Spawned({ content }: { content: Content }): ReactNode {
  const world = useWorld();
  const [made, setMade] = useState<{ world: WorldReader; scope: Scope }>();
  useLifetime(() => declareEntity(world, (scope) => setMade({ world, scope })), [world]);
  // In another world, the handle would be a stranger's.
  const scope = made?.world === world ? made.scope : undefined;
  return createElement(Shown, { entity: scope?.entity, isLost: scope?.isLost, content });
}

/**
 * Renders its children while the entity is alive. Without the `entity` prop it spawns one, and
 * despawns that when it is unmounted.
 */
export function Entity(props: { entity?: MaybeEntity; children?: Content }): ReactNode {
  const { entity, children: content } = props;
  return "entity" in props
    ? createElement(Shown, { entity, content })
    : createElement(Spawned, { content });
}

/** Renders its children once for each entity that matches a query or a list of terms. */
export function Entities(props: { query: Selected; children?: Content }): ReactNode {
  const entities = useReading<readonly Handle[]>(readings.query(readings.termsOf(props.query)));
  const world = useWorld();
  const query = useRef(props.query);
  useInsertionEffect(() => {
    query.current = props.query;
  });
  const lists = useMemo(() => (it: Handle) => readings.isListed(world, query.current, it), [world]);
  const scopes = entities.map((entity) =>
    createElement(Scoped, { key: entity, entity, lists, content: props.children }),
  );
  return createElement(Fragment, null, scopes);
}

function Added({ bundle }: { bundle: BundleLike }): ReactNode {
  const [source, scope] = [useSource(), useScope()];
  const declared = useRef<DeclaredBundle>(undefined);
  useLifetime(() => {
    const made = new DeclaredBundle(source, scope);
    declared.current = made;
    return () => made.dispose();
  }, [source, scope.entity, scopeOf(scope.entity, scope)?.isLost]);
  useLayoutEffect(() => declared.current?.set(bundle, scope));
  return null;
}

type Reads<C> = { read: C; children: (value: Read<C>) => ReactNode };

function Value({ read, children }: Reads<Whole>): ReactNode {
  checkFunction(children, "the child of <Component read>");
  const value = useComponent(useEntity(), read);
  return value === undefined ? null : children(value);
}

/**
 * `read` renders a component of the entity above while it has it; `add` gives it a bundle.
 *
 * A bundle is written again only when it differs from the last, so systems may change its values in
 * between. When unmounted it removes the parts that were not there before. After a restore it never
 * acts on another entity that has got its handle.
 */
export function Component<C extends Whole>(props: Reads<C> | { add: BundleLike }): ReactNode {
  return "add" in props
    ? createElement(Added, { bundle: props.add })
    : createElement(Value, props as Reads<Whole>);
}
