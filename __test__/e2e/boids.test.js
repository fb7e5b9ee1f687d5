import { expect, onTestFinished, test } from "vitest";
import { servePage } from "../../examples/boids/serve.js";
import { launchBrowser } from "./browser.js";

test("the page of the boids flies the flock itself, and has the server's hash", async () => {
  const [{ server, url }, browser] = await Promise.all([servePage(500, 0), launchBrowser()]);
  onTestFinished(() => browser.close().then(() => server.close()));
  const page = await browser.newPage();
  await page.goto(url);
  const textOf = (id) => page.locator(`#${id}`).textContent();
  await expect
    .poll(() => textOf("verdict"), { timeout: 30_000 })
    .toMatch(/same bits at tick 1[28]0/);
  const [own, served] = await page.locator("code").allTextContents();
  expect([own, own.length]).toEqual([served, 16]);
  const colours = await page.locator("canvas").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return new Set(new Uint32Array(data.buffer)).size;
  });
  expect(colours).toBeGreaterThan(100);
});
