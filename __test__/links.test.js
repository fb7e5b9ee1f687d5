import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { root } from "./support/child.js";
import { MANUAL, PAGES } from "./support/manual.js";

const proseOf = (path) => readFileSync(path, "utf8").replace(/^```.*?^```/gms, "");

/** As GitHub makes them, with a number for each repeat. */
function anchorsOf(path) {
  const counts = new Map();
  return Array.from(proseOf(path).matchAll(/^#+ (.*)/gm), ([, heading]) => {
    const anchor = heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-");
    const count = counts.get(anchor) ?? 0;
    counts.set(anchor, count + 1);
    return count === 0 ? anchor : `${anchor}-${count}`;
  });
}

const linksOf = (path) =>
  Array.from(
    proseOf(path)
      .replace(/`[^`\n]*`/g, "")
      .matchAll(/\]\(([^)]+)\)|(?:href|src)="([^"]+)"/g),
    ([, inMarkdown, inHtml]) => inMarkdown ?? inHtml,
  );

function leadsNowhere(path, link) {
  if (/^https?:/.test(link)) return false;
  const [file, anchor] = link.split("#");
  const target = file === "" ? path : join(dirname(path), file);
  if (!existsSync(target)) return true;
  if (anchor === undefined || proseOf(target).includes(`<a id="${anchor}">`)) return false;
  return !anchorsOf(target).includes(anchor);
}

test("every link and anchor in the manual resolves", () => {
  const broken = PAGES.flatMap((page) => {
    const path = join(root, page);
    return linksOf(path).flatMap((link) => (leadsNowhere(path, link) ? `${page}: ${link}` : []));
  });
  expect(broken).toEqual([]);
});

test("a missing page or heading would be noticed", () => {
  const links = ["systems.md#a-tick", "#field-types", "system.md", "systems.md#tick", "#fields"];
  const found = links.filter((link) => leadsNowhere(join(root, "docs/guide/entities.md"), link));
  expect(found).toEqual(links.slice(2));
});

test("the README lists every page", () => {
  const links = linksOf(join(root, "README.md"));
  const written = MANUAL.filter((page) => !page.includes("/api/"));
  expect(written.filter((page) => !links.includes(page))).toEqual([]);
});
