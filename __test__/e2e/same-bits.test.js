import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { host } from "colonnade";
import { build } from "esbuild";
import { beforeAll, expect, test } from "vitest";
import { scratchFolder } from "../install/project.js";
import { root } from "../support/child.js";
import { consume, produce } from "../wasm/same-bits.js";
import { OPENERS, serveFolder } from "./pages.js";

const [folder, native] = [scratchFolder(), produce()];

beforeAll(async () => {
  const contents = `const post = (it) => fetch("/", { method: "POST", body: JSON.stringify(it) });
    import("./__test__/wasm/same-bits.js")
      .then(({ report }) => post({ ...report(${JSON.stringify(native)}), crossOriginIsolated }))
      .catch((error) => post({ host: error + error.stack }));`;
  const outfile = join(folder, "main.js");
  await build({ stdin: { contents, resolveDir: root }, bundle: true, format: "esm", outfile });
  writeFileSync(join(folder, "index.html"), '<script type="module" src="main.js"></script>');
});

test.each(Object.keys(OPENERS))(
  "%s gives the addon's hash at every tick, and snapshots and logs go both ways",
  async (browser) => {
    const { url, report } = await serveFolder(folder);
    await OPENERS[browser](url);
    const theirs = await report;
    expect([host, theirs.host, theirs.crossOriginIsolated]).toEqual(["native", "wasm", false]);
    expect(theirs.produced).toEqual(native);
    expect(consume(theirs.produced)).toEqual(theirs.consumed);
  },
);
