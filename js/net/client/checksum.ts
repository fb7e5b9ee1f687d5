// XXH32 with seed 0. The client has no addon and no dependency to take it from.
const [P1, P2, P3, P4, P5] = [0x9e3779b1, 0x85ebca77, 0xc2b2ae3d, 0x27d4eb2f, 0x165667b1].map(
  (prime) => prime | 0,
);
const { imul } = Math;

const rotate = (word: number, by: number) => (word << by) | (word >>> (32 - by));
const round = (lane: number, word: number) => imul(rotate((lane + imul(word, P2)) | 0, 13), P1);

/** Of the first `length` bytes. */
export function checksum(view: DataView, length: number): number {
  let at = 0;
  let hash = P5;
  if (length >= 16) {
    let [a, b, c, d] = [(P1 + P2) | 0, P2, 0, -P1];
    for (; at + 16 <= length; at += 16) {
      a = round(a, view.getInt32(at, true));
      b = round(b, view.getInt32(at + 4, true));
      c = round(c, view.getInt32(at + 8, true));
      d = round(d, view.getInt32(at + 12, true));
    }
    hash = rotate(a, 1) + rotate(b, 7) + rotate(c, 12) + rotate(d, 18);
  }
  hash = (hash + length) | 0;
  for (; at + 4 <= length; at += 4)
    hash = imul(rotate((hash + imul(view.getInt32(at, true), P3)) | 0, 17), P4);
  for (; at < length; at++) hash = imul(rotate((hash + imul(view.getUint8(at), P5)) | 0, 11), P1);
  hash = imul(hash ^ (hash >>> 15), P2);
  hash = imul(hash ^ (hash >>> 13), P3);
  return (hash ^ (hash >>> 16)) >>> 0;
}
