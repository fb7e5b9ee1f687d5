import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { build } from "vite";
import { expect, onTestFinished, test } from "vitest";
import { root, runModule } from "../../support/child.js";

/** The files that Vite meets when it builds an app with these entry points for browsers. */
async function modulesOf(...entries) {
  const app = mkdtempSync(join(tmpdir(), "colonnade-app-"));
  onTestFinished(() => rmSync(app, { recursive: true }));
  mkdirSync(join(app, "node_modules"));
  symlinkSync(root, join(app, "node_modules/colonnade"), "junction");
  const imports = entries.map(
    (entry, at) => `import * as m${at} from "${entry}"; console.log(m${at});`,
  );
  writeFileSync(join(app, "index.html"), `<script type="module">${imports.join("\n")}</script>`);
  const modules = [];
  const spy = { name: "spy", moduleParsed: ({ id }) => void modules.push(relative(root, id)) };
  await build({ root: app, logLevel: "silent", plugins: [spy], build: { write: false } });
  return modules.join("\n").replaceAll("\\", "/");
}

const NATIVE = /binding\/|dist\/native\/|browser-external/;

test.each([
  ["react", "node_modules/react/", "solid"],
  ["solid", "node_modules/solid-js/", "react"],
])("a Vite build with colonnade/%s holds no addon", async (name, framework, other) => {
  const modules = await modulesOf(`colonnade/${name}`, "colonnade/client", "colonnade/schema");
  for (const part of [framework, "dist/net/client/replica.js"]) expect(modules).toContain(part);
  expect(modules).not.toMatch(NATIVE);
  expect(modules).not.toContain(other);
});

test("one with a World would", async () => {
  expect(await modulesOf("colonnade")).toMatch(NATIVE);
});

test("without a display, a timer makes the frames, and ends with the last reader", () => {
  const source = `
    import { singleton, World } from "colonnade";
    import { createField, WorldProvider } from "colonnade/solid";
    import { children, createComponent, createEffect, createRenderEffect, createRoot } from "solid-js";
    const [Match, world] = [singleton("Match", ["round"]), new World()];
    createRoot((dispose) => createRenderEffect(children(() => createComponent(WorldProvider, { world, get children() {
      const round = createField(Match.round);
      createEffect(() => {
        console.log(round());
        if (round() < 2) world.singleton(Match).round++;
        else dispose();
      }, () => {});
    } })), () => {}));`;
  expect(runModule(source, ["--conditions=browser"])).toBe("0\n1\n2");
});
