/** The key of what exists only for the type checker. */
export declare const phantom: unique symbol;

export interface Phantom<T> {
  readonly [phantom]: T;
}

declare const brand: unique symbol;

/** A 24-bit index under a generation: a safe integer, never 0. */
export type Entity = number & { readonly [brand]: true };
