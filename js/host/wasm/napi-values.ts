// The part of N-API that converts values. Each function gives a status, and writes its results to the heap.
import { type Calls, slotOf, UNDEFINED } from "./calls.js";
import type { Heap } from "./heap.js";
import { Range } from "./range.js";

export const OK = 0;
export const [INVALID_ARGUMENT, OBJECT_EXPECTED, STRING_EXPECTED] = [1, 2, 3];
export const [NUMBER_EXPECTED, BOOLEAN_EXPECTED, ARRAY_EXPECTED, BIGINT_EXPECTED] = [6, 7, 8, 17];

/** In the order of N-API's numbers for them. */
const TYPES = [
  "undefined",
  "null",
  "boolean",
  "number",
  "string",
  "symbol",
  "object",
  "function",
  "external",
  "bigint",
];
const ARRAYS = [
  "Int8",
  "Uint8",
  "Uint8Clamped",
  "Int16",
  "Uint16",
  "Int32",
  "Uint32",
  "Float32",
  "Float64",
].map((it) => `${it}Array`);

const nothing = () => {};

/** An `ArrayBuffer` that the core is still filling. */
class Draft {
  constructor(
    readonly address: number,
    readonly byteLength: number,
  ) {}
}

/** The parameters after the environment are handles, addresses and counts. */
export type Imports = Record<string, (env: number, ...numbers: number[]) => number>;

/** Ways to hand over a word, a value and a flag. */
export function resultsIn(calls: Calls, heap: Heap) {
  const put = (out: number, word: number) => {
    heap.setWord(out, word);
    return OK;
  };
  const give = (out: number, value: unknown) => put(out, calls.add(value));
  const answer = (out: number, flag: boolean) => {
    heap.setByte(out, flag ? 1 : 0);
    return OK;
  };
  return { put, give, answer };
}

export function valueImports(calls: Calls, heap: Heap): Imports {
  const { values } = calls;
  const encoder = new TextEncoder();
  const { put, give, answer } = resultsIn(calls, heap);
  const integer = (_: number, handle: number, out: number) =>
    typeof values[handle] === "number" ? put(out, values[handle] | 0) : NUMBER_EXPECTED;

  return {
    napi_get_undefined: (_, out) => put(out, UNDEFINED),
    napi_get_null: (_, out) => give(out, null),
    napi_get_global: (_, out) => give(out, globalThis),
    napi_get_boolean: (_, flag, out) => give(out, flag !== 0),
    napi_create_double: (_, number, out) => give(out, number),
    napi_create_int32: (_, number, out) => give(out, number),
    napi_create_uint32: (_, number, out) => give(out, number >>> 0),
    napi_create_string_utf8: (_, address, length, out) =>
      give(out, length === -1 ? heap.name(address) : heap.text(address, length)),
    napi_create_object: (_, out) => give(out, {}),
    napi_create_array_with_length: (_, length, out) => give(out, new Array(length)),
    napi_create_error: (_, __, message, out) => give(out, new Error(values[message] as string)),
    napi_coerce_to_string: (_, handle, out) => give(out, String(values[handle])),
    napi_coerce_to_object: (_, handle, out) => give(out, Object(values[handle])),
    napi_typeof: (_, handle, out) =>
      put(out, TYPES.indexOf(values[handle] === null ? "null" : typeof values[handle])),
    napi_strict_equals: (_, a, b, out) => answer(out, values[a] === values[b]),
    napi_is_error: (_, handle, out) => answer(out, values[handle] instanceof Error),
    napi_get_value_int32: integer,
    napi_get_value_uint32: integer,
    napi_get_value_bool: (_, handle, out) =>
      typeof values[handle] === "boolean" ? answer(out, values[handle]) : BOOLEAN_EXPECTED,
    napi_get_value_double(_, handle, out) {
      if (typeof values[handle] !== "number") return NUMBER_EXPECTED;
      heap.setDouble(out, values[handle]);
      return OK;
    },
    // Only its length is asked for.
    napi_get_value_string_utf16: (_, handle, __, ___, out) =>
      typeof values[handle] === "string" ? put(out, values[handle].length) : STRING_EXPECTED,
    napi_get_value_string_utf8(_, handle, address, room, out) {
      if (typeof values[handle] !== "string") return STRING_EXPECTED;
      const bytes = encoder.encode(values[handle]);
      if (address === 0) return put(out, bytes.length);
      const fitting = bytes.subarray(0, room - 1);
      heap.bytes(address, fitting.length).set(fitting);
      heap.setByte(address + fitting.length, 0);
      return put(out, fitting.length);
    },
    // The core's are all hashes, of one word and no sign.
    napi_create_bigint_words: (_, __, ___, words, out) =>
      give(out, heap.array(BigUint64Array, words, 1)[0]),
    napi_get_value_bigint_words(_, handle, sign, count, words) {
      if (typeof values[handle] !== "bigint") return BIGINT_EXPECTED;
      if (words !== 0) heap.array(BigUint64Array, words, 1)[0] = values[handle];
      heap.setWord(sign, 0);
      return put(count, 1);
    },
    napi_get_array_length: (_, handle, out) =>
      Array.isArray(values[handle]) ? put(out, values[handle].length) : ARRAY_EXPECTED,

    napi_get_typedarray_info(_, handle, kind, length, data, buffer, offset) {
      const array = values[handle] as Uint8Array;
      const number = ARRAYS.indexOf(slotOf(array, Symbol.toStringTag));
      if (number < 0) return INVALID_ARGUMENT;
      heap.setWord(kind, number);
      heap.setWord(length, slotOf(array, "length"));
      heap.setWord(data, calls.addressOf(array));
      heap.setWord(buffer, UNDEFINED);
      return put(offset, 0);
    },
    // The core gets a copy of an array that another thread could write to.
    napi_is_arraybuffer: (_, __, out) => answer(out, true),
    napi_create_arraybuffer(_, length, data, out) {
      if (length === 0) return give(out, new Range(heap, 0, 0, nothing));
      const draft = new Draft(calls.lend(length >>> 0), length >>> 0);
      heap.setWord(data, draft.address);
      return give(out, draft);
    },
    // The core makes only lists of doubles.
    napi_create_typedarray(_, __, length, handle, ___, out) {
      const address = length === 0 ? 0 : (values[handle] as Draft).address;
      return give(out, heap.array(Float64Array, address, length).slice());
    },
    napi_create_external_arraybuffer(_, address, length, finalize, hint, out) {
      const free = calls.finalizer(finalize, address, hint);
      return give(out, new Range(heap, address, length >>> 0, free));
    },
  };
}
