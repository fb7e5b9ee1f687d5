// Recognises what a toolchain with an old target has made of a kernel.

const ESBUILD = /\b__(pow|spreadValues|spreadProps|objRest|forAwait)\b/;
const SWC =
  /\b_(sliced_to_array|to_consumable_array|object_spread(_props)?|object_without_properties|type_of|instanceof|define_property|iteratorNormalCompletion\d*)\b/;
const BABEL =
  /\b_(createForOfIteratorHelper(Loose)?|slicedToArray|toConsumableArray|objectSpread\d*|objectWithoutProperties|typeof|defineProperty)\b/;
const TYPESCRIPT = /\b__(values|read|spreadArray|assign|rest)\b/;

const TOOLCHAINS: [RegExp, name: string, remedy: string][] = [
  [ESBUILD, "esbuild", 'set its target to "es2022"'],
  [SWC, "swc", 'its default is ES5, so set jsc.target to "es2022"'],
  [BABEL, "Babel", 'preset-env\'s default is ES5, so set targets to { node: "20" }'],
  [TYPESCRIPT, "TypeScript", 'set its target to "es2022"'],
];

/** What to add to the error of a kernel with these sources, if an old target may be the cause. */
export function toolchainHint(sources: readonly string[]): string {
  for (const [pattern, name, remedy] of TOOLCHAINS) {
    const helper = sources.map((source) => pattern.exec(source)?.[0]).find(Boolean);
    if (helper === undefined) continue;
    return `\n\`${helper}\` shows that ${name} has rewritten this code for an old target: ${remedy}`;
  }
  return "";
}
