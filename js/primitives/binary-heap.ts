import { checkFunction, checkIterable, checkNumber, refuseExtra } from "../schema/errors/index.js";

/** A priority queue. It gives first what `compare` would sort first; ties come in no set order. */
export class BinaryHeap<Item> {
  readonly #items: Item[] = [];
  readonly #compare: (a: Item, b: Item) => number;

  constructor(compare: (a: Item, b: Item) => number, items: Iterable<Item> = []) {
    checkFunction(compare, "compare");
    this.#compare = compare;
    for (const item of checkIterable(items, "items")) this.push(item);
  }

  get size(): number {
    return this.#items.length;
  }

  peek(): Item | undefined {
    return this.#items[0];
  }

  push(item: Item): void;
  push(item: Item, extra?: unknown, next?: unknown): void {
    if (extra !== undefined)
      refuseExtra("push", "it takes one item, which compare orders", extra, next);
    const items = this.#items;
    let place = items.length;
    while (place > 0 && this.#precedes(item, items[parentOf(place)])) place = parentOf(place);
    for (let at = items.length; at > place; at = parentOf(at)) items[at] = items[parentOf(at)];
    items[place] = item;
  }

  pop(): Item | undefined {
    const items = this.#items;
    if (items.length <= 1) return items.pop();
    const place = this.#placeOfLast();
    let carried = items.pop() as Item;
    for (let at = place; at >= 0; at = parentOf(at)) {
      const displaced = items[at];
      items[at] = carried;
      carried = displaced;
    }
    return carried;
  }

  clear(): void {
    this.#items.length = 0;
  }

  #precedes(a: Item, b: Item): boolean {
    return checkNumber(this.#compare(a, b), "the result of compare") < 0;
  }

  /** Where the last item sinks to from the top. Nothing moves until `compare`, which may throw, is done. */
  #placeOfLast(): number {
    const items = this.#items;
    const last = items.length - 1;
    let place = 0;
    for (let child = 1; child < last; child = 2 * place + 1) {
      if (child + 1 < last && this.#precedes(items[child + 1], items[child])) child++;
      if (!this.#precedes(items[child], items[last])) break;
      place = child;
    }
    return place;
  }
}

const parentOf = (place: number) => (place - 1) >> 1;
