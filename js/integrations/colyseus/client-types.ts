// By shape, since a project has either colyseus.js or @colyseus/sdk, and may have no engine.
import type { Replica } from "../../net/client/replica.js";
import type { Bytes } from "../../schema/bytes.js";

/** What a session uses of a `Room` of `colyseus.js` or `@colyseus/sdk`. */
export interface ColyseusRoom {
  readonly name: string;
  readonly roomId: string;
  readonly sessionId: string;
  readonly reconnectionToken: string;
  readonly connection: { readonly isOpen: boolean; send(frame: Uint8Array): void; close(): void };
  readonly reconnection?: { enabled: boolean };
  send(type: string | number, message?: unknown): void;
  sendBytes(type: string | number, bytes: Uint8Array): void;
  onMessage<T>(type: string | number, callback: (message: T) => void): () => void;
  onLeave(callback: (code: number) => void): unknown;
  leave(isConsented?: boolean): Promise<number>;
}

/** What a session uses of a `Client` of `colyseus.js` or `@colyseus/sdk`. */
export interface ColyseusClient {
  reconnect(token: string): Promise<ColyseusRoom>;
  consumeSeatReservation(reservation: never): Promise<ColyseusRoom>;
}

/** What a session uses of a `Prediction`. */
export interface SessionPrediction {
  readonly replica: Replica;
  apply(packet: Uint8Array): boolean;
}

/** Makes a session's `Prediction`, whose option `send` is the one given. */
export type Predict<Predicted> = (send: (bytes: Bytes) => void) => Predicted;
