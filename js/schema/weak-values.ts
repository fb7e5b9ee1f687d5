/** A map that keeps none of its values alive. */
export class WeakValues<Value extends object> {
  readonly #byKey = new Map<string, WeakRef<Value>>();
  /** Made at first use, since each `replica.at` has a map that stays empty. */
  #collected: FinalizationRegistry<string> | undefined;

  get size(): number {
    return this.#byKey.size;
  }

  get(key: string): Value | undefined {
    return this.#byKey.get(key)?.deref();
  }

  set(key: string, value: Value): void {
    const reference = new WeakRef(value);
    this.#byKey.set(key, reference);
    this.#collected ??= new FinalizationRegistry(this.#forget);
    this.#collected.register(value, key, reference);
  }

  /** Removes a value, and gives it. */
  take(key: string): Value | undefined {
    const reference = this.#byKey.get(key);
    if (reference !== undefined) this.#collected?.unregister(reference);
    this.#byKey.delete(key);
    return reference?.deref();
  }

  readonly #forget = (key: string): void => {
    if (this.get(key) === undefined) this.#byKey.delete(key);
  };
}
