import type { Entity, Field, World } from "../../index.js";
import { same } from "../../model/same.js";
import { isOfSingleton } from "../../schema/conditions.js";
import { calling } from "../../schema/errors/check.js";
import { checkFunction, EcsError, expected, tryEach } from "../../schema/errors/index.js";
import { copyOf } from "../../schema/fields/types.js";
import { type FieldInfo, fieldOf } from "../../schema/info.js";
import { isHandle } from "../../schema/relations.js";
import type { Followers } from "./followers.js";
import type { Editor, FieldHandle } from "./types.js";

/** A checked copy, since its giver may change a list before the edit's turn. */
function asStored(field: FieldInfo, value: unknown): unknown {
  if (!field.codec.accepts(value)) throw field.wrongValue(value);
  return copyOf(field.codec, value);
}

/** One world's field handles. */
export class Fields {
  /** Each looks at one value, and tells one listener if that is new. */
  readonly #watches = new Set<() => void>();

  constructor(
    private readonly world: World,
    private readonly editor: Pick<Editor, "transact">,
    private readonly followers: Followers,
  ) {}

  handle(first: unknown, second: unknown): FieldHandle {
    const { world, editor, followers } = this;
    if (!isOfSingleton(first) && !isHandle(first))
      throw expected("field takes an entity first, or only a singleton's field", first);
    const newest = typeof first === "number" ? followers.follow(first as Entity) : undefined;
    const field = (newest === undefined ? first : second) as Field;
    const info = fieldOf(field);
    const subject = () => {
      if (newest === undefined) return [field] as unknown as [Entity, Field];
      const entity = newest();
      if (entity !== undefined) return [entity, field] as [Entity, Field];
      const message = `a restore took away the entity of this handle of ${info.path}: make a new handle`;
      throw new EcsError("DEAD_ENTITY", message);
    };
    const read = () => {
      if (newest === undefined) return world.get(...subject());
      return newest() && world.tryGet(...subject());
    };
    read();
    return {
      get value() {
        return read();
      },
      set(value, options) {
        const stored = asStored(info, value) as typeof value;
        return editor.transact((transaction) => transaction.set(...subject(), stored), options);
      },
      onChange: (listener) => {
        checkFunction(listener, "a listener");
        let last = read();
        const watch = () => {
          if (same(last, read())) return;
          last = read();
          calling("OBSERVER_FAILED", `a listener of ${info.path}`, () => listener(read()));
        };
        this.#watches.add(watch);
        return () => void this.#watches.delete(watch);
      },
    };
  }

  /** A listener that throws stops no other. */
  tell(): void {
    tryEach(this.#watches, (watch) => watch());
  }
}
