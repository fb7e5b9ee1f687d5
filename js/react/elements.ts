import {
  createElement,
  Fragment,
  memo,
  type ReactNode,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { checkFunction } from "../schema/check.js";
import type { Entity as Handle } from "../schema/entity.js";
import type { Read, WorldReader } from "../schema/reader.js";
import type { BundleLike } from "../schema/types.js";
import { DeclaredBundle, declareEntity } from "../ui/declared.js";
import * as readings from "../ui/readings.js";
import type { MaybeEntity, Selected, Whole } from "../ui/types.js";
import { EntityContext, useEntity, useWorld } from "./context.js";
import { useComponent, useReading } from "./hooks.js";

type Content = ReactNode | ((entity: Handle) => ReactNode);

/** A component of its own, so that a function's hooks belong to one entity. */
function Inner({ content }: { content: Content }): ReactNode {
  const entity = useEntity();
  return typeof content === "function" ? content(entity) : content;
}

const Scope = memo(({ entity, content }: { entity: Handle; content: Content }) =>
  createElement(EntityContext.Provider, { value: entity }, createElement(Inner, { content })),
);

function Shown({ entity, content }: { entity: MaybeEntity; content: Content }): ReactNode {
  const isAlive = useReading<boolean>(readings.isAlive(entity));
  return isAlive && entity ? createElement(Scope, { entity, content }) : null;
}

function Spawned({ content }: { content: Content }): ReactNode {
  const world = useWorld();
  const [made, setMade] = useState<{ world: WorldReader; entity: Handle }>();
  useLayoutEffect(() => declareEntity(world, (entity) => setMade({ world, entity })), [world]);
  // In another world, the handle would be a stranger's.
  return createElement(Shown, { entity: made?.world === world ? made.entity : null, content });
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
  const scopes = entities.map((entity) =>
    createElement(Scope, { key: entity, entity, content: props.children }),
  );
  return createElement(Fragment, null, scopes);
}

function Added({ bundle }: { bundle: BundleLike }): ReactNode {
  const [world, entity] = [useWorld(), useEntity()];
  const declared = useRef<DeclaredBundle>(undefined);
  useLayoutEffect(() => {
    const made = new DeclaredBundle(world, entity);
    declared.current = made;
    return () => made.dispose();
  }, [world, entity]);
  useLayoutEffect(() => declared.current?.set(bundle));
  return null;
}

type Reads<C> = { read: C; children: (value: Read<C>) => ReactNode };

function Value({ read, children }: Reads<Whole>): ReactNode {
  checkFunction(children, "the child of <Component read>");
  const value = useComponent(useEntity(), read);
  return value === undefined ? null : children(value);
}

/** `read` renders a component of the entity above while it has it; `add` gives it a bundle. */
export function Component<C extends Whole>(props: Reads<C> | { add: BundleLike }): ReactNode {
  return "add" in props
    ? createElement(Added, { bundle: props.add })
    : createElement(Value, props as Reads<Whole>);
}
