import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { minify } from "terser";
import { afterAll, expect, test } from "vitest";
import { root } from "../../support/child.js";

const main = "__test__/systems/kernel/tools/main.ts";
// Inside the package, so that "colonnade" resolves, and where git does not look.
mkdirSync(join(root, "target"), { recursive: true });
const scratch = mkdtempSync(join(root, "target/tools-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const node = (args, env) =>
  execFileSync(process.execPath, args, {
    cwd: root,
    encoding: "utf8",
    env: { ...process.env, NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1", ...env },
  });
const tool = (path, args, env) => node([join("node_modules", path), ...args], env);

function bundle(options) {
  const shared = { absWorkingDir: root, bundle: true, format: "esm", external: ["colonnade"] };
  return buildSync({ ...shared, entryPoints: [main], write: false, ...options }).outputFiles[0]
    .text;
}

function runBundle(code) {
  const path = join(scratch, "bundle.js");
  writeFileSync(path, code);
  return node([path]);
}

function tsc(compiler, target) {
  const outDir = join(scratch, `${compiler}-${target}`);
  const config = join(scratch, "tsconfig.json");
  const compilerOptions = {
    strict: true,
    module: "nodenext",
    lib: ["es2022", "esnext.disposable", "dom"],
    skipLibCheck: true,
    types: [],
    rootDir: join(root, main, ".."),
    outDir,
    target,
  };
  writeFileSync(config, JSON.stringify({ compilerOptions, files: [join(root, main)] }));
  tool(`${compiler}/bin/tsc`, ["-p", config]);
  return node([join(outDir, "main.js")]);
}

function vitest(provider) {
  const REPORT = join(scratch, `${provider}.json`);
  const coverage = [
    `--coverage.provider=${provider}`,
    `--coverage.reportsDirectory=${join(scratch, provider)}`,
  ];
  const config = ["--config", "__test__/systems/kernel/tools/vitest.config.js", "--root", root];
  tool("vitest/vitest.mjs", ["run", ...config, "--coverage.enabled", ...coverage], { REPORT });
  return readFileSync(REPORT, "utf8");
}

const DENO = ["run", "--no-lock", "--sloppy-imports", "--allow-ffi", "--allow-env", "--allow-read"];
const terse = async () => (await minify(bundle(), { module: true, compress: { passes: 3 } })).code;

// The pattern shows that the tool really left its mark on the source.
test.each([
  ["vitest with V8 coverage", () => vitest("v8"), /^live\(body, mind/],
  ["vitest with Istanbul coverage", () => vitest("istanbul"), /cov_\w+\(\)/],
  ["tsx", () => tool("tsx/dist/cli.mjs", [main]), /__name\(/],
  ["tsc", () => tsc("typescript", "es2022"), /boost\?\.factor/],
  ["tsc 5.4 for ES2017", () => tsc("typescript-5.4", "es2017"), /void 0/],
  ["esbuild, minified", () => runBundle(bundle({ minify: true })), /^live\(\w{1,2},/],
  [
    "esbuild, minified with names kept",
    () => runBundle(bundle({ minify: true, keepNames: true })),
    /"jitter"/,
  ],
  ["terser", async () => runBundle(await terse()), /^live\(\w{1,2},/],
  ["Deno", () => tool("deno/bin.cjs", [...DENO, main]), /^live ?\(body, mind/],
])("a kernel compiles from what %s leaves", async (_, run, mark) => {
  const { kernel, each, source } = JSON.parse(await run());
  expect(source).toMatch(mark);
  expect(kernel).toBe(each);
  expect(kernel).toContain('"wild"');
});
