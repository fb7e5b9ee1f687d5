import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { output, scratchFolder } from "../install/project.js";
import { root } from "../support/child.js";
import { followTutorial, startServer, TUTORIAL } from "../support/tutorial.js";
import { launchBrowser } from "./browser.js";

const [BLUE, SALMON, GOLD] = ["#87ceeb", "#fa8072", "#ffd700"];
const scratch = scratchFolder();
const eventually = (read) => expect.poll(read, { timeout: 60_000, interval: 20 });

/** Runs in the page: notes the discs and labels of the last frame, and each x of one's own disc. */
function watchCanvas(ownColour) {
  const pen = CanvasRenderingContext2D.prototype;
  const { arc, clearRect, fillText } = pen;
  const drawn = { discs: [], labels: {}, trail: [] };
  window.drawn = drawn;
  pen.clearRect = function (...rectangle) {
    Object.assign(drawn, { discs: [], labels: {} });
    clearRect.apply(this, rectangle);
  };
  pen.arc = function (x, y, ...rest) {
    drawn.discs.push({ x, y, colour: this.fillStyle });
    if (this.fillStyle === ownColour) drawn.trail.push(x);
    arc.call(this, x, y, ...rest);
  };
  pen.fillText = function (text, ...place) {
    drawn.labels[this.fillStyle] = text;
    fillText.call(this, text, ...place);
  };
}

async function openGame(browser, port, errors) {
  const page = await browser.newPage();
  page.on("pageerror", (error) => errors.push(error));
  await page.addInitScript(watchCanvas, BLUE);
  await page.goto(`http://127.0.0.1:${port}`);
  const drawn = () => page.evaluate(() => window.drawn);
  const discs = async (colour) => (await drawn()).discs.filter((it) => it.colour === colour);
  await eventually(() => discs(BLUE)).toMatchObject([{ x: 300, y: 300 }]);
  return { page, drawn, discs };
}

/** Taps the arrow keys that lead towards the nearest coin, for longer the farther it is. */
async function stepTowardsCoin({ page, discs }) {
  const [me] = await discs(BLUE);
  const gaps = (await discs(GOLD)).map(({ x, y }) => [x - me.x, y - me.y]);
  const [[x, y]] = gaps.sort((a, b) => Math.hypot(...a) - Math.hypot(...b));
  await page.keyboard.press(x < 0 ? "ArrowLeft" : "ArrowRight", { delay: 2 * Math.abs(x) });
  await page.keyboard.press(y < 0 ? "ArrowUp" : "ArrowDown", { delay: 2 * Math.abs(y) });
}

test("the tutorial's game is played in two browser windows", async () => {
  const [command, options] = /^npx esbuild (.*)/m.exec(TUTORIAL);
  const folder = followTutorial(scratch, command);
  await output(folder, join(root, "node_modules/.bin/esbuild"), options.split(" "));
  const port = await startServer(folder);
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const errors = [];
  const player = await openGame(browser, port, errors);
  await eventually(() => player.discs(GOLD)).toHaveLength(10);

  await player.page.keyboard.down("ArrowRight");
  await eventually(() => player.discs(BLUE)).toMatchObject([{ x: 600, y: 300 }]);
  const { trail, labels } = await player.drawn();
  expect(trail).toEqual(trail.toSorted((a, b) => a - b));

  // The right arrow is never released, but forgotten with the focus.
  await player.page.evaluate(() => window.dispatchEvent(new Event("blur")));
  await player.page.keyboard.down("ArrowLeft");
  await eventually(() => player.discs(BLUE)).toMatchObject([{ x: 0, y: 300 }]);
  await player.page.keyboard.up("ArrowLeft");

  const rival = await openGame(browser, port, errors);
  await eventually(() => rival.discs(SALMON)).toMatchObject([{ x: 0, y: 300 }]);
  await eventually(async () => {
    await stepTowardsCoin(player);
    return (await rival.drawn()).labels[SALMON];
  }).toBeGreaterThan(labels[BLUE]);

  // A tick moves it by 4, so only interpolation can draw it anywhere else.
  await eventually(async () => {
    await stepTowardsCoin(player);
    return (await player.drawn()).trail.some((x) => x % 4 !== 0);
  }).toBe(true);

  await player.page.close();
  await eventually(() => rival.discs(SALMON)).toEqual([]);
  expect(errors).toEqual([]);
});
