type Same<A, B> =
  (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** `typeOf(value).is<T>()` compiles only if the value's type is exactly `T`, and so never `any`. */
export declare function typeOf<Actual>(value: Actual): {
  is<Wanted>(...mismatch: Same<Actual, Wanted> extends true ? [] : [actual: Actual]): void;
};
