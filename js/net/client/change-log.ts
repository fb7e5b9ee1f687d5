const MIN_KEPT = 1024;

/** The slots whose entity may have come to match a query or ceased to, in the order of time. */
export class ChangeLog {
  readonly #slots: number[] = [];
  #forgotten = 0;

  /** The position after the last entry. */
  get end(): number {
    return this.#forgotten + this.#slots.length;
  }

  note(slot: number): void {
    this.#slots.push(slot);
  }

  /** Ascending, and each once. `undefined` if the change log no longer reaches back that far. */
  since(position: number): Uint32Array | undefined {
    if (position < this.#forgotten) return undefined;
    const slots = new Uint32Array(this.#slots.slice(position - this.#forgotten)).sort();
    return slots.filter((slot, at) => slot !== slots[at - 1]);
  }

  /** With more entries to go through than there are entities, a scan is the quicker way. */
  trim(entityCount: number): void {
    const kept = Math.max(MIN_KEPT, entityCount);
    if (this.#slots.length < 2 * kept) return;
    this.#forgotten += this.#slots.splice(0, this.#slots.length - kept).length;
  }
}
