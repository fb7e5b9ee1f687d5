// What a client sends: its name in the socket's address, and then only inputs.
//
//   0        1      2      3        4          8           16
//   | version | moveX | moveY | firing | aim (f32) | seen (f64) |
//
// Moves are -1, 0 or 1, and `aim` is in radians. `seen` is the tick on the player's screen.

const VERSION = 1;
export const INPUT_BYTES = 16;
export const INPUTS_PER_SECOND = 60;
export const MAX_NAME_LENGTH = 16;

export function encodeInput({ moveX, moveY, isFiring, aim, seen }) {
  const bytes = new Uint8Array(INPUT_BYTES);
  const view = new DataView(bytes.buffer);
  bytes.set([VERSION, moveX, moveY, isFiring ? 1 : 0]);
  view.setFloat32(4, aim, true);
  view.setFloat64(8, seen, true);
  return bytes;
}

/** `undefined` for anything that the game's own client would not send. */
export function decodeInput(bytes) {
  if (bytes.length !== INPUT_BYTES || bytes[0] !== VERSION) return undefined;
  const view = new DataView(bytes.buffer, bytes.byteOffset, INPUT_BYTES);
  const [moveX, moveY, firing] = [view.getInt8(1), view.getInt8(2), view.getUint8(3)];
  const [aim, seen] = [view.getFloat32(4, true), view.getFloat64(8, true)];
  const isMove = Math.abs(moveX) <= 1 && Math.abs(moveY) <= 1 && firing <= 1;
  const isAim = Math.abs(aim) <= Math.fround(Math.PI) && Number.isFinite(seen) && seen >= 0;
  return isMove && isAim ? { moveX, moveY, isFiring: firing === 1, aim, seen } : undefined;
}

/** A short name without control characters, or marks that would turn the text around it. */
export function cleanName(text) {
  const printable = text.replace(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu, "").trim();
  return [...printable].slice(0, MAX_NAME_LENGTH).join("") || "Pilot";
}
