import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { root, runModule } from "./support/child.js";
import { isNative } from "./support/hosts.js";
import { PAGES } from "./support/manual.js";

const read = (path) => readFileSync(join(root, path), "utf8");
const examples = PAGES.flatMap((page) =>
  [...read(page).matchAll(/^```js\r?\n(.*?)^```/gms)].map(([, source], at) => [
    page,
    at + 1,
    source,
  ]),
);

const needsThreads = ([, , source]) => /node:worker_threads|colonnade\/workers/.test(source);

// An example asserts for itself, or says in a comment what it prints.
test.each(examples.filter((it) => isNative || !needsThreads(it)))(
  "%s, example %i, does what it says",
  (_, __, source) => {
    const printed = runModule(source);
    for (const [, said] of source.matchAll(/console\.log\(.*\); \/\/ (.*)/g)) {
      expect(printed.split("\n")).toContain(said);
    }
  },
);

test("the manual explains exactly the error codes that there are", () => {
  const codes = (text, pattern) => [...text.matchAll(pattern)].map(([, code]) => code);
  expect(codes(read("docs/reference/errors.md"), /^\| `([A-Z_]+)` /gm)).toEqual(
    codes(read("js/schema/errors/error.ts"), /\| "([A-Z_]+)"/g),
  );
});
