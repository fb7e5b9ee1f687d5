import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** Headless Chromium, from `CHROMIUM` or the PATH, that calls nobody by itself. */
export function launchBrowser() {
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (executablePath === undefined) throw new Error("Install chromium, or name it in CHROMIUM");
  const quiet = ["background-networking", "component-update", "sync", "quic", "gpu"];
  return chromium.launch({ executablePath, args: quiet.map((it) => `--disable-${it}`) });
}
