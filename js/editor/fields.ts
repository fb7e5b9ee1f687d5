import type { Entity, Field, World } from "../index.js";
import { checkFunction, expected } from "../schema/check.js";
import { isSame } from "./shapes.js";
import type { Editor, FieldHandle } from "./types.js";

/** One world's field handles. */
export class Fields {
  /** Each looks at one value, and tells one listener if that is new. */
  readonly #watches = new Set<() => void>();

  constructor(
    private readonly world: World,
    private readonly editor: Pick<Editor, "resolve" | "transact">,
  ) {}

  handle(first: unknown, second: unknown): FieldHandle {
    const { world, editor } = this;
    let entity = typeof first === "number" ? (first as Entity) : undefined;
    const field = (entity === undefined ? first : second) as Field;
    const subject = () => {
      if (entity === undefined) return [field] as unknown as [Entity, Field];
      entity = editor.resolve(entity);
      return [entity, field] as [Entity, Field];
    };
    const read = () =>
      entity === undefined ? world.get(...subject()) : world.tryGet(...subject());
    read();
    // Reading has made its definition known, whose properties are its fields.
    if (!world.definitions().some((definition) => Object.values(definition).includes(field)))
      throw expected("expected a field, such as Position.x", field);
    return {
      get value() {
        return read();
      },
      set: (value, options) =>
        editor.transact((transaction) => transaction.set(...subject(), value), options),
      onChange: (listener) => {
        checkFunction(listener, "a listener");
        let last = read();
        const watch = () => {
          if (isSame(last, read())) return;
          last = read();
          listener(read());
        };
        this.#watches.add(watch);
        return () => void this.#watches.delete(watch);
      },
    };
  }

  /** A listener that throws stops no other. */
  tell(): void {
    const errors = [];
    for (const watch of this.#watches) {
      try {
        watch();
      } catch (thrown) {
        errors.push(thrown);
      }
    }
    if (errors.length > 0) throw errors[0];
  }
}
