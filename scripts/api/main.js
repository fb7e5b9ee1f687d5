// Writes docs/reference/api/ from the built declarations, a page for each entry point.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { installDependencies, root } from "../run.js";

const here = join(root, "scripts/api");
installDependencies(here);
const { Application, Converter, PageEvent, ReflectionKind } = await import("typedoc");

const { exports } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
// A name is written under the first entry point that has it.
const entries = ["./schema", ...Object.keys(exports)]
  .filter((entry, at, all) => exports[entry].types && all.indexOf(entry) === at)
  .filter((entry) => entry !== "./workers/thread")
  .map((entry) => ({
    name: entry === "." ? "colonnade" : entry.slice(2),
    path: join(root, entry === "." ? "dist/index.d.ts" : exports[entry].types),
  }));

const app = await Application.bootstrapWithPlugins({
  name: "API reference",
  entryPoints: entries.map(({ path }) => path.replaceAll("\\", "/")),
  tsconfig: join(here, "tsconfig.json"),
  plugin: ["markdown", "missing-exports"].map((it) =>
    fileURLToPath(import.meta.resolve(`typedoc-plugin-${it}`)),
  ),
  placeInternalsInOwningModule: true,
  sortEntryPoints: false,
  groupOrder: ["Functions", "Variables", "Classes", "Interfaces", "*"],
  out: join(root, "docs/reference/api"),
  router: "module",
  readme: "none",
  sort: ["source-order"],
  disableSources: true,
  excludeExternals: true,
  excludePrivate: true,
  flattenOutputFiles: true,
  hidePageHeader: true,
  hideBreadcrumbs: true,
  useHTMLAnchors: true,
  anchorPrefix: "api-",
  useCodeBlocks: true,
  expandParameters: true,
  expandObjects: true,
  parametersFormat: "table",
  typeDeclarationFormat: "table",
});
app.converter.on(Converter.EVENT_RESOLVE_BEGIN, ({ project }) => {
  project.children.forEach((module, at) => {
    module.name = entries[at].name;
    for (const repeat of module.getChildrenByKind(ReflectionKind.Reference))
      project.removeReflection(repeat);
  });
});
// Each signature already shows these.
const REPEATS =
  /^#+ (Returns|Parameters|Type Parameters|Inherited from|Implementation of|Overrides)\n.*?(?=^#|^\*\*\*|$(?!\n))/gms;
app.renderer.on(PageEvent.END, (page) => {
  page.contents = page.contents
    .replace(REPEATS, "")
    .replace(/^(#+ (Call|Get|Set) Signature|\*\*\*)\n\n/gm, "");
});

const project = await app.convert();
if (project !== undefined) await app.generateOutputs(project);
if (project === undefined || app.logger.hasErrors()) process.exit(1);
