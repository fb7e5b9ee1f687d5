// The rules of docs/reference/architecture.md on what may import what. Type imports count.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";

const LAYERS = `schema primitives model host store changes query spatial systems schedule timeline
  world index.ts net tools integrations browser`.split(/\s+/);
const SOURCE = new URL("../../js/", import.meta.url);

const files = readdirSync(SOURCE, { recursive: true })
  .map((name) => name.replaceAll("\\", "/"))
  .filter((name) => name.endsWith(".ts"));
const textOf = (file) => readFileSync(new URL(file, SOURCE), "utf8");
const specifiersIn = (file) =>
  Array.from(
    textOf(file).matchAll(/(?:from |import ?\(?)"([^"]+)"/g),
    ([, specifier]) => specifier,
  );
const imports = new Map(
  files.map((file) => {
    const relative = specifiersIn(file).filter((it) => /^\.(?!.*binding).*\.js$/.test(it));
    return [file, relative.map((it) => posix.join(file, "..", it).replace(/js$/, "ts"))];
  }),
);
const layerOf = (file) => LAYERS.indexOf(file.split("/")[0]);

function reachedFrom(file) {
  const reached = new Set(imports.get(file));
  for (const next of reached) for (const it of imports.get(next)) reached.add(it);
  return reached;
}

test("each folder uses only those above it", () => {
  const upwards = [...imports].flatMap(([file, all]) =>
    all.filter((it) => layerOf(it) > layerOf(file)).map((it) => `${file} → ${it}`),
  );
  expect(files.filter((file) => layerOf(file) < 0)).toEqual([]);
  expect(upwards).toEqual([]);
});

test("no file is in an import cycle", () => {
  expect(reachedFrom("index.ts")).toContain("store/mode.ts");
  expect(files.filter((file) => reachedFrom(file).has(file))).toEqual([]);
});

test("on the main entry's path, only host/ names the binding or anything of Node's", () => {
  const isOfNode = (file) =>
    specifiersIn(file).some((it) => !it.startsWith(".") || it.includes("binding")) ||
    /\b(Buffer\.\w|process\.\w)/.test(textOf(file));
  const naming = [...reachedFrom("index.ts")].filter(isOfNode);
  expect(naming).toContain("host/addon.ts");
  expect(naming.filter((file) => !file.startsWith("host/"))).toEqual([]);
});

test.each(["schema", "primitives", "net/client", "integrations/react", "integrations/solid"])(
  "%s/ leads to no engine, even by its types",
  (folder) => {
    const isOfEngine = (file) => file.startsWith("host/");
    expect([...reachedFrom(`${folder}/index.ts`)].filter(isOfEngine)).toEqual([]);
  },
);
