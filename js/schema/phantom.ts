/** The key of what exists only for the type checker. */
export declare const phantom: unique symbol;

export interface Phantom<T> {
  readonly [phantom]: T;
}
