// What `structuredClone` copies, as JSON and bytes that mean the same in every runtime.
//
// Strings, booleans, null and finite numbers stand for themselves. All else is a list that starts with
// its kind. Objects are numbered from 0 as they are first met, and ["same", n] is one met before.
// Binary data is [kind, start, length] in the bytes, with numbers in little-endian order.
import { show } from "../../schema/errors/index.js";

export type Json = string | number | boolean | null | Json[];

const VIEWS = {
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
  DataView,
};
const ERRORS = { EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError, Error };
const BOXES = [Boolean, Number, String, BigInt];
const UNCLONABLE = [Promise, WeakMap, WeakSet, WeakRef, SharedArrayBuffer];

const kindIn = (classes: object, value: object) =>
  Object.entries(classes).find(([, it]) => value instanceof it)?.[0];

/** `chunks` are the bytes, in order. */
export function encode(root: unknown): { json: Json; chunks: Uint8Array[] } {
  const [numbers, chunks] = [new Map<object, number>(), [] as Uint8Array[]];
  let end = 0;
  const refusal = (value: unknown) => new TypeError(`${show(value)} could not be cloned`);

  function binary(kind: string | undefined, view: ArrayBufferView): Json {
    if (kind === undefined) throw refusal(view);
    chunks.push(new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
    end += view.byteLength;
    return [kind, end - view.byteLength, view.byteLength];
  }

  function ofObject(value: object): Json {
    if (Array.isArray(value)) return ["Array", ...Array.from(value, of)];
    if (value instanceof Set) return ["Set", ...Array.from(value, of)];
    if (value instanceof Map) return ["Map", ...[...value].flat().map(of)];
    if (value instanceof Date) return ["Date", of(value.getTime())];
    if (value instanceof RegExp) return ["RegExp", value.source, value.flags];
    if (value instanceof ArrayBuffer) return binary("ArrayBuffer", new Uint8Array(value));
    if (ArrayBuffer.isView(value)) return binary(kindIn({ Buffer, ...VIEWS }, value), value);
    if (value instanceof Error) {
      const { message, stack, cause } = value;
      const fields = ["message", message, "stack", stack, ...(cause ? ["cause", cause] : [])];
      return [kindIn(ERRORS, value) as string, ...fields.map(of)];
    }
    if (BOXES.some((it) => value instanceof it)) return ["boxed", of(value.valueOf())];
    if (UNCLONABLE.some((it) => value instanceof it)) throw refusal(value);
    return ["Object", ...Object.entries(value).flat().map(of)];
  }

  function of(value: unknown): Json {
    if (value === null || typeof value === "string" || typeof value === "boolean") return value;
    if (value === undefined) return ["undefined"];
    if (typeof value === "bigint") return ["bigint", String(value)];
    if (Object.is(value, -0)) return ["number", "-0"];
    if (typeof value === "number") return Number.isFinite(value) ? value : ["number", `${value}`];
    if (typeof value !== "object") throw refusal(value);
    const number = numbers.get(value);
    if (number !== undefined) return ["same", number];
    numbers.set(value, numbers.size);
    return ofObject(value);
  }

  return { json: of(root), chunks };
}

export function decode(root: Json, bytes: Uint8Array): unknown {
  const objects: object[] = [];
  const kept = <T extends object>(value: T) => objects[objects.push(value) - 1] as T;

  function copied([start, length]: number[]): ArrayBuffer {
    if (!(start + length <= bytes.length)) throw new RangeError("its bytes end too early");
    return new Uint8Array(bytes.subarray(start, start + length)).buffer;
  }

  function inPairs<T extends object>(
    target: T,
    parts: Json[],
    put: (key: unknown, value: unknown, target: T) => void,
  ): T {
    kept(target);
    for (let at = 0; at < parts.length; at += 2) put(of(parts[at]), of(parts[at + 1]), target);
    return target;
  }

  // Not by assignment, since a key can be `__proto__`.
  const define = (key: unknown, value: unknown, target: object) =>
    Object.defineProperty(target, key as string, {
      value,
      writable: true,
      configurable: true,
      enumerable: !(target instanceof Error),
    });

  function of(json: Json): unknown {
    if (!Array.isArray(json)) return json;
    const [kind, ...parts] = json as [string, ...Json[]];
    const [first, second] = parts;
    if (kind === "undefined") return undefined;
    if (kind === "bigint") return BigInt(first as string);
    if (kind === "number") return Number(first);
    if (kind === "same") return objects[first as number];
    if (kind === "boxed") return kept(Object(of(first)));
    if (kind === "Date") return kept(new Date(of(first) as number));
    if (kind === "RegExp") return kept(new RegExp(first as string, second as string));
    if (kind === "ArrayBuffer") return kept(copied(parts as number[]));
    if (kind === "Buffer") return kept(Buffer.from(copied(parts as number[])));
    if (Object.hasOwn(VIEWS, kind))
      return kept(new VIEWS[kind as "Uint8Array"](copied(parts as number[])));
    if (Object.hasOwn(ERRORS, kind)) return inPairs(new ERRORS[kind as "Error"](), parts, define);
    if (kind === "Object") return inPairs({}, parts, define);
    if (kind === "Map") return inPairs(new Map(), parts, (key, value, map) => map.set(key, value));
    if (kind !== "Array" && kind !== "Set")
      throw new TypeError(`${show(kind)} is no kind of value`);
    const list = kept<unknown[] | Set<unknown>>(kind === "Set" ? new Set() : []);
    for (const part of parts)
      if (list instanceof Set) list.add(of(part));
      else list.push(of(part));
    return list;
  }

  return of(root);
}
