/** A `skip` is a tick that counts although its systems do not run. Only logs of format 1 have them. */
export type Pass = "startup" | "tick" | "skip" | "frame";

export interface PassHooks {
  /** It does not throw. */
  before(pass: Pass, dt: number): void;
  after(pass: Pass, hasThrown: boolean): void;
}
