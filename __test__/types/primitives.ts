import { BinaryHeap, GrowableTypedArray, SparseMap, topologicalSort } from "colonnade/primitives";
import { typeOf } from "./same.js";

export const floats: Float32Array = new GrowableTypedArray(Float32Array).view();
typeOf(new SparseMap<string>().get(1)).is<string | undefined>();
typeOf(new BinaryHeap<Date>((a, b) => +a - +b).pop()).is<Date | undefined>();
typeOf(topologicalSort([new Date()], [])).is<Date[]>();

// @ts-expect-error another kind of array
export const bytes: Uint8Array = new GrowableTypedArray(Float32Array).view();
// @ts-expect-error no typed array
new GrowableTypedArray(Array);
