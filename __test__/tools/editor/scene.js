import {
  ChildOf,
  component,
  describe,
  objectComponent,
  relation,
  singleton,
  t,
  tag,
  World,
} from "colonnade";
import { editor } from "colonnade/editor";
import { Frozen, Position } from "../../support/fixtures.js";

/** Tells entities apart whatever their handles. */
export const Id = component("Id", { id: t.u32() });
export const Aim = component("Aim", { at: t.ref(), path: t.array(t.ref(), 3) });
export const Note = component(
  "Note",
  {
    text: t.string(16),
    mood: t.enum(["calm", "cross"]),
    pair: t.tuple(t.ref(), 2),
    raw: t.bytes(4),
  },
  { storage: "sparse" },
);
export const Picked = tag("Picked", { transient: true });
export const Bag = objectComponent("Bag", (coins) => ({ coins }), {
  reset(bag, coins) {
    bag.coins = coins;
  },
  save: ({ coins }) => coins,
  load: (coins) => ({ coins }),
});
export const Match = singleton("Match", { round: t.u8(), leader: t.ref() });
export const Owes = relation("Owes", { fields: { gold: t.u32(), witness: t.ref() } });
export const Mourns = relation("Mourns", {
  fields: { witness: t.ref() },
  onTargetDespawn: "orphan",
});
export const Needs = relation("Needs", { onTargetDespawn: "despawn" });
export const RELATIONS = [ChildOf, Owes, Mourns, Needs];
export const CARRIED = [Position, Frozen, Aim, Note, Picked, Bag, ...RELATIONS];

export function edited(options, worldOptions) {
  const world = new World(worldOptions).use(editor(options));
  world.register(Id, Match, ...CARRIED);
  /** Applies an edit now, and gives its result. */
  const now = (edit) => {
    world.commands.flush();
    return edit.result;
  };
  return {
    world,
    editor: world.editor,
    edit: (body, options) => now(world.editor.transact(body, options)),
    undo: () => now(world.editor.undo()),
    redo: () => now(world.editor.redo()),
  };
}

/** All of a world's data, with ids in place of handles. */
export function dataOf(world) {
  const idOf = (entity) => (entity === null ? null : (world.tryGet(entity, Id.id) ?? "dead"));
  const valuesOf = (definition, values) =>
    describe(definition).fields.map(({ name, type, element }) =>
      (element?.type ?? type) === "ref" ? [values[name]].flat().map(idOf) : values[name],
    );
  const partOf = (entity, definition) => {
    const { kind, fields } = describe(definition);
    if (kind === "object") return { ...world.get(entity, definition) };
    const read = (term) => fields.length > 0 && valuesOf(definition, world.get(entity, term));
    if (kind !== "relation") return read(definition);
    const pairOf = (target) => JSON.stringify([idOf(target), read(definition(target))]);
    return Array.from(world.targets(entity, definition), pairOf).sort();
  };
  const entities = Array.from(world.query(Id).includeDisabled(), (entity) => [
    idOf(entity),
    {
      isDisabled: world.isDisabled(entity),
      space: world.spaceOf(entity)?.name,
      ...Object.fromEntries(world.components(entity).map((it) => [it, partOf(entity, it)])),
    },
  ]);
  const match = valuesOf(Match, world.get(Match));
  return { count: world.entityCount, match, entities: Object.fromEntries(entities) };
}
