import type { Liveness } from "./fields/codec.js";
import { EVERYTHING_LIVES } from "./fields/types.js";
import { type ComponentInfo, type FieldInfo, Packed } from "./info.js";

const WORD_BYTES = Int32Array.BYTES_PER_ELEMENT;

/** Goes through a bundle's words, whose layout is told at `Packed`. A value's are from `start` to `end`. */
export function readWords(
  { components, words }: Packed,
  onValue: (field: FieldInfo, start: number, end: number) => void,
  onComponent?: (info: ComponentInfo, start: number) => void,
): void {
  let owner = components[0];
  for (let at = 0; at < words.length; ) {
    const number = words[at++];
    const info = components.find(({ id }) => id === number);
    if (info !== undefined) {
      owner = info;
      onComponent?.(info, at - 1);
      continue;
    }
    // A pair's target has the number of no field.
    const field: FieldInfo | undefined = owner.fields[number - owner.id - 1];
    const end = at + Math.ceil((field?.codec.width ?? Float64Array.BYTES_PER_ELEMENT) / WORD_BYTES);
    if (field !== undefined) onValue(field, at, end);
    at = end;
  }
}

/** The value of one call of `onValue`. A reference to an entity that `world` calls dead is `null`. */
export function valueIn(
  { words }: Packed,
  { codec }: FieldInfo,
  [start, end]: readonly [number, number],
  world: Liveness,
): unknown {
  const { buffer } = new Int32Array(words.slice(start, end));
  return codec.load(new codec.Column(buffer, 0, codec.cells), 0, world);
}

/** The bundle with other entities in its references. Its pairs keep their targets. */
export function mapReferences(packed: Packed, map: (entity: number) => number | null): Packed {
  const mapped = (it: unknown): unknown =>
    Array.isArray(it) ? it.map(mapped) : it && map(it as number);
  let words: number[] | undefined;
  readWords(packed, (field, start, end) => {
    if (!field.codec.holdsEntities) return;
    words ??= [...packed.words];
    const value = mapped(valueIn(packed, field, [start, end], EVERYTHING_LIVES));
    for (const [at, word] of field.codec.words(value).entries()) words[start + at] = word;
  });
  return words === undefined ? packed : new Packed(packed.components, words, packed.extras);
}
