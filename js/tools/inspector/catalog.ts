import {
  type Definition,
  type Description,
  describe,
  EcsError,
  type Entity,
  type Field,
  type Pair,
  type World,
} from "../../index.js";
import { show } from "../../schema/errors/index.js";

/** A definition that is known only at run time. */
export interface Entry extends Description {
  /** It fits any parameter: the world checks it. */
  readonly definition: never;
}

const entries = new WeakMap<Definition, Entry>();

export function entryOf(definition: Definition): Entry {
  const entry = entries.get(definition) ?? ({ ...describe(definition), definition } as Entry);
  entries.set(definition, entry);
  return entry;
}

export function entriesIn(world: World, ...kinds: Entry["kind"][]): Entry[] {
  const chosen = world
    .definitions()
    .map(entryOf)
    .filter(({ kind }) => kinds.includes(kind));
  return chosen.sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function entryNamed(world: World, name: unknown): Entry {
  const definition = typeof name === "string" ? world.definition(name) : undefined;
  if (definition !== undefined) return entryOf(definition);
  throw new EcsError("INVALID_ARGUMENT", `this world has no definition ${show(name)}`);
}

export const fieldOf = ({ definition }: Entry, name: string) => definition[name] as Field;

export const pairOf = ({ definition }: Entry, target: Entity) =>
  (definition as (target: Entity) => Pair)(target);
