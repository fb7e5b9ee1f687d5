/**
 * A `Uint8Array` that has an ordinary `ArrayBuffer` to itself, as a browser's sockets ask. TypeScript
 * 5.4 cannot read `Uint8Array<ArrayBuffer>`.
 */
export type Bytes = ReturnType<Uint8Array["slice"]>;
