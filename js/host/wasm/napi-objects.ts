// The part of N-API that makes functions and classes, reaches into objects, and throws.
import { ARGUMENTS, type Calls, COUNT, DATA, MAX_ARGUMENTS, RECEIVER, UNDEFINED } from "./calls.js";
import type { Heap } from "./heap.js";
import { type Imports, INVALID_ARGUMENT, OBJECT_EXPECTED, OK, resultsIn } from "./napi-values.js";
import { finalizers } from "./range.js";

const [WRITABLE, ENUMERABLE, CONFIGURABLE, STATIC] = [1, 2, 4, 1 << 10];
const DESCRIPTOR_WORDS = 8;
const PENDING_EXCEPTION = 10;

type Properties = Record<PropertyKey, unknown>;

const isObject = (value: unknown): value is Properties => Object(value) === value;

export function objectImports(calls: Calls, heap: Heap): Imports {
  const { values } = calls;
  /** Each instance's Rust value. */
  const wrapped = new WeakMap<object, number>();
  const references: unknown[] = [undefined];
  const vacant: number[] = [];
  const { put, give, answer } = resultsIn(calls, heap);
  const fail = (error: unknown) => {
    calls.pending = { error };
    return OK;
  };
  const read = (handle: number, key: unknown, out: number) =>
    isObject(values[handle]) ? give(out, values[handle][key as string]) : OBJECT_EXPECTED;
  const write = (handle: number, key: PropertyKey, value: number) => {
    if (!isObject(values[handle])) return OBJECT_EXPECTED;
    values[handle][key] = values[value];
    return OK;
  };
  const listAt = (address: number, count: number) =>
    Array.from({ length: count }, (_, at) => values[heap.word(address + 4 * at)]);
  const refer = (value: unknown) => {
    const reference = vacant.pop() ?? references.length;
    references[reference] = value;
    return reference;
  };

  function define(target: object, statics: object, count: number, address: number): number {
    for (let at = 0; at < count; at++) {
      const word = (place: number) => heap.word(address + 4 * (DESCRIPTOR_WORDS * at + place));
      const [text, name, method, getter, , value, flags, data] = [0, 1, 2, 3, 4, 5, 6, 7].map(word);
      const key = text === 0 ? (values[name] as string) : heap.name(text);
      const held = method === 0 ? values[value] : calls.functionOf(method, data);
      // That is every field of a result, and an assignment is several times faster.
      if (getter === 0 && flags === (WRITABLE | ENUMERABLE | CONFIGURABLE)) {
        (target as Record<string, unknown>)[key] = held;
        continue;
      }
      const descriptor: PropertyDescriptor =
        getter === 0
          ? { value: held, writable: (flags & WRITABLE) !== 0 }
          : { get: calls.functionOf(getter, data) as () => unknown };
      descriptor.enumerable = (flags & ENUMERABLE) !== 0;
      descriptor.configurable = (flags & CONFIGURABLE) !== 0;
      Object.defineProperty(flags & STATIC ? statics : target, key, descriptor);
    }
    return OK;
  }

  return {
    napi_get_cb_info(_, frame, count, list, receiver, data) {
      for (let at = list === 0 ? 0 : heap.word(count); at-- > 0; )
        heap.setWord(list + 4 * at, at < MAX_ARGUMENTS ? frame + ARGUMENTS + at : UNDEFINED);
      heap.setWord(count, values[frame + COUNT] as number);
      heap.setWord(receiver, frame + RECEIVER);
      return put(data, values[frame + DATA] as number);
    },
    napi_create_function: (_, __, ___, callback, data, out) =>
      give(out, calls.functionOf(callback, data)),
    napi_define_class(_, __, ___, construct, data, count, properties, out) {
      const Class = calls.functionOf(construct, data);
      define(Class.prototype, Class, count, properties);
      return give(out, Class);
    },
    napi_define_properties: (_, handle, count, properties) =>
      define(values[handle] as object, values[handle] as object, count, properties),
    napi_new_instance(_, Class, count, list, out) {
      try {
        return give(out, Reflect.construct(values[Class] as () => void, listAt(list, count)));
      } catch (thrown) {
        fail(thrown);
        return PENDING_EXCEPTION;
      }
    },
    napi_wrap(_, handle, value, finalize, hint, out) {
      wrapped.set(values[handle] as object, value);
      finalizers.register(values[handle] as object, calls.finalizer(finalize, value, hint));
      // The core never follows this weak one.
      return out === 0 ? OK : put(out, refer(undefined));
    },
    napi_unwrap(_, handle, out) {
      const value = wrapped.get(values[handle] as object);
      return value === undefined ? INVALID_ARGUMENT : put(out, value);
    },
    napi_add_finalizer(_, handle, data, finalize, hint) {
      finalizers.register(values[handle] as object, calls.finalizer(finalize, data, hint));
      return OK;
    },

    napi_get_element: (_, handle, index, out) => read(handle, index, out),
    napi_get_property: (_, handle, key, out) => read(handle, values[key], out),
    napi_get_named_property: (_, handle, name, out) => read(handle, heap.name(name), out),
    napi_set_element: (_, handle, index, value) => write(handle, index, value),
    napi_set_named_property: (_, handle, name, value) => write(handle, heap.name(name), value),
    napi_get_prototype: (_, handle, out) => give(out, Object.getPrototypeOf(values[handle])),
    napi_has_own_property: (_, handle, key, out) =>
      answer(out, Object.hasOwn(values[handle] as object, values[key] as string)),

    napi_create_reference: (_, handle, __, out) => put(out, refer(values[handle])),
    napi_get_reference_value: (_, reference, out) => give(out, references[reference]),
    napi_reference_unref: (_, __, out) => put(out, 0),
    napi_delete_reference(_, reference) {
      references[reference] = undefined;
      vacant.push(reference);
      return OK;
    },

    napi_throw: (_, handle) => fail(values[handle]),
    napi_throw_error: (_, __, message) => fail(new Error(heap.name(message))),
    napi_is_exception_pending: (_, out) => answer(out, calls.pending !== undefined),
    napi_get_and_clear_last_exception(_, out) {
      const error = calls.pending?.error;
      calls.pending = undefined;
      return give(out, error);
    },
  };
}
