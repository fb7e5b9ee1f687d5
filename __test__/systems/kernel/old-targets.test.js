import babel from "@babel/standalone";
import swc from "@swc/wasm";
import { system, write } from "colonnade";
import { transformSync } from "esbuild";
import ts from "typescript-5.4";
import { expect, test } from "vitest";
import { Position, refusal } from "../../support/fixtures.js";
import { freshWorld } from "./scene.js";

const TOOLS = {
  swc: (code) => swc.transformSync(code, {}).code,
  Babel: (code) => babel.transform(code, { presets: [["env", { targets: "ie 11" }]] }).code,
  esbuild: (code) => transformSync(code, { target: "es2015" }).code,
  TypeScript: (code) => ts.transpile(code, { target: "es5", downlevelIteration: true }),
};

const LOOP = "for (const it of list) p.x += it;";
const PAIR = "const [a, b] = list; p.x = a + b;";

function adding(tool, body) {
  const code = TOOLS[tool](`var options = { kernel(p, { list }) { ${body} } };`);
  const { kernel } = new Function(`${code}; return options;`)();
  const world = freshWorld();
  const query = [write(Position)];
  world.addSystems(system({ name: "old", query, uses: { list: [1, 2] }, kernel }));
  return world;
}

test.each([
  ["swc", LOOP],
  ["swc", PAIR],
  ["Babel", LOOP],
  ["Babel", PAIR],
  ["TypeScript", LOOP],
  ["TypeScript", PAIR],
  ["esbuild", "p.x = p.y ** 2;"],
])("what %s makes of `%s` for an old target is refused, with the remedy", (tool, body) => {
  const remedy = new RegExp(
    `shows that ${tool} has rewritten this code for an old target: .*target`,
  );
  refusal(() => adding(tool, body), "KERNEL_COMPILE", remedy);
});

test.each(Object.keys(TOOLS))("what %s leaves without helpers still compiles", (tool) => {
  const world = adding(tool, "const half = list[0] / 2; p.x = list[5] ?? half;");
  const entity = world.spawn(Position);
  world.step();
  expect(world.get(entity, Position.x)).toBe(0.5);
});

test("no toolchain is blamed for a mistake of the user's", () => {
  const { message } = refusal(() => adding("swc", "p.x = speed;"), "KERNEL_COMPILE", /speed/);
  expect(message).not.toContain("old target");
});
