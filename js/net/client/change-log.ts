const MIN_KEPT = 1024;

/** The slots whose entity may have come to match a query or ceased to, in the order of time. */
export class ChangeLog {
  #slots = new Uint32Array(64);
  #length = 0;
  #forgotten = 0;

  /** The position after the last entry. */
  get end(): number {
    return this.#forgotten + this.#length;
  }

  note(slot: number): void {
    if (this.#length === this.#slots.length) {
      const slots = new Uint32Array(2 * this.#length);
      slots.set(this.#slots);
      this.#slots = slots;
    }
    this.#slots[this.#length++] = slot;
  }

  /** Ascending, and each once. `undefined` if the change log no longer reaches back that far. */
  since(position: number): Uint32Array | undefined {
    if (position < this.#forgotten) return undefined;
    const slots = this.#slots.slice(position - this.#forgotten, this.#length).sort();
    let count = 0;
    for (let at = 0; at < slots.length; at++)
      if (count === 0 || slots[at] !== slots[count - 1]) slots[count++] = slots[at];
    return slots.subarray(0, count);
  }

  /** With more entries to go through than there are entities, a scan is the quicker way. */
  trim(entityCount: number): void {
    const kept = Math.max(MIN_KEPT, entityCount);
    if (this.#length < 2 * kept) return;
    this.#slots.copyWithin(0, this.#length - kept, this.#length);
    this.#forgotten += this.#length - kept;
    this.#length = kept;
  }
}
