// Terms that are written out anew in every call, as in `world.query(write(Position))`, are made once.

/** The key under which a definition, or a term that is made of definitions alone, has its `Spelling`. */
export const SPELLING = Symbol("spelling");

/** A tree in which lists of numbers lead to values. */
export class Trie<Value> {
  value: Value | undefined = undefined;
  /** Most nodes lead on in one way only. */
  #firstKey = Number.NaN;
  #first: Trie<Value> | undefined = undefined;
  #others: Map<number, Trie<Value>> | undefined = undefined;

  after(key: number): Trie<Value> {
    return (key === this.#firstKey ? this.#first : this.#others?.get(key)) ?? this.#add(key);
  }

  #add(key: number): Trie<Value> {
    const node = new Trie<Value>();
    if (this.#first === undefined) [this.#firstKey, this.#first] = [key, node];
    else this.#others = (this.#others ?? new Map()).set(key, node);
    return node;
  }
}

let spellings = 0;

/** A term's number, and the terms that are made of it. Those live only as long as it does. */
export class Spelling extends Trie<object> {
  readonly id = spellings++;
}

export const spellingOf = (term: unknown) =>
  (term as { [SPELLING]?: Spelling } | null | undefined)?.[SPELLING];

/** Keeps a term at the place that its parts have led to, if they have led to one. */
export function remember(place: Trie<object> | undefined, term: { [SPELLING]: unknown }): never {
  if (place !== undefined) [place.value, term[SPELLING]] = [term, new Spelling()];
  return term as never;
}
