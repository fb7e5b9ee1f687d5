import {
  type Definition,
  type Description,
  describe,
  type Entity,
  type Pair,
} from "../../index.js";

export type Values = Record<string, unknown>;

/** What the editor needs to know of a definition. */
export interface Shape extends Description {
  readonly definition: Definition;
  /** The fields that hold a reference, or a list of them. */
  readonly refs: readonly string[];
}

const shapes = new WeakMap<Definition, Shape>();

export function shapeOf(definition: Definition): Shape {
  let shape = shapes.get(definition);
  if (shape === undefined) {
    const description = describe(definition);
    const refs = description.fields.filter((it) => (it.element ?? it).type === "ref");
    shape = { ...description, definition, refs: refs.map(({ name }) => name) };
    shapes.set(definition, shape);
  }
  return shape;
}

/** Calls a definition whose schema is known only at run time. The result fits any parameter. */
export const call = ({ definition }: Shape, ...given: unknown[]) =>
  (definition as unknown as (...given: unknown[]) => never)(...given);

/** What `get`, `set` and `remove` take: the definition or, with a target, its pair. */
export const termOf = (shape: Shape, target: Entity | null) =>
  (target === null ? shape.definition : call(shape, target)) as unknown as Pair;

/** For the value of a field that holds a reference, or a list of them. */
export function mapRefs(value: unknown, map: (ref: Entity | null, at: number) => unknown): unknown {
  return Array.isArray(value) ? value.map(map) : map(value as Entity | null, 0);
}
