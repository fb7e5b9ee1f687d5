/** What the player of fixtures/parcel-2.txt has in its `userData.extra`. */
export function oddValues() {
  const twice = { text: "砂丘 \ud800 :" };
  const values = {
    list: [twice, twice, undefined, null, true, ["same", 0]],
    numbers: [0.1, -0, Number.NaN, Infinity, -Infinity, 2n ** 70n, Object(3)],
    map: new Map([[twice, new Set([1, [2]])]]),
    date: new Date(1e12),
    pattern: /a.b/giu,
    bytes: [Buffer.from("hi"), Float32Array.of(1, 2, 3).subarray(1), Uint8Array.of(7).buffer],
    sly: JSON.parse('{"__proto__": 1}'),
  };
  return Object.assign(values, { self: values });
}
