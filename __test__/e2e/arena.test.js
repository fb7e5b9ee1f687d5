import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { serve } from "../../examples/arena/server/serve.js";
import { Position, Shield } from "../../examples/arena/shared/definitions.js";
import { emptyArena } from "../arena/support.js";
import { launchBrowser } from "./browser.js";

const [WIDTH, HEIGHT] = [800, 600];
/** Pixels for each unit, in a window of that size. */
const ZOOM = 2 / 3;
const until = (check) => vi.waitFor(check, { timeout: 40_000, interval: 50 });

let browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser?.close());

/** Runs in the page. It notes where each name was last drawn: a name's origin is its ship. */
function noteNames() {
  const { prototype } = CanvasRenderingContext2D;
  const { fillText } = prototype;
  window.drawn = {};
  prototype.fillText = function (text, ...rest) {
    const { e: x, f: y } = this.getTransform();
    window.drawn[text] = { x: Math.round(x), y: Math.round(y) };
    fillText.call(this, text, ...rest);
  };
}

async function join(url, name, problems) {
  const page = await browser.newPage({ viewport: { width: WIDTH, height: HEIGHT } });
  page.on("pageerror", (error) => problems.push(error));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  await page.addInitScript(noteNames);
  await page.goto(url);
  await page.getByPlaceholder("Your name").fill(name);
  await page.getByRole("button", { name: "Play" }).click();
  await page.locator(".own").waitFor();
  return page;
}

const placeOf = (page, name) => page.evaluate((it) => window.drawn[it], name);
const brightness = (page, { x, y }) =>
  page.evaluate(
    (at) =>
      document
        .querySelector("canvas")
        .getContext("2d")
        .getImageData(...at, 1, 1).data[0],
    [x, y],
  );
const scores = async (page) =>
  (await page.locator("tbody tr").allInnerTexts()).map((row) => row.split(/\s+/).join(" "));

test("two players see each other, move, fight and leave", async ({ onTestFinished }) => {
  const arena = emptyArena();
  const { world } = arena;
  const server = await serve(arena);
  onTestFinished(server.close);
  const problems = [];
  const BOB = "<i>Bob</i>";
  const [ann, bob] = [
    await join(server.url, "Ann", problems),
    await join(server.url, BOB, problems),
  ];
  const [annShip, bobShip] = [...arena.players].map(({ entity }) => entity);
  world.commands.set(annShip, Position, { x: 0, y: 0 });
  world.commands.set(bobShip, Position, { x: 300, y: 0 });

  for (const [page, other, offset] of [
    [ann, BOB, 300],
    [bob, "Ann", -300],
  ]) {
    const place = { x: WIDTH / 2 + offset * ZOOM, y: HEIGHT / 2 };
    await until(async () => expect(await placeOf(page, other)).toEqual(place));
    // A ship has a white spot in its middle.
    expect(await brightness(page, place)).toBeGreaterThan(200);
    expect(await brightness(page, { ...place, y: 100 })).toBeLessThan(50);
    await until(async () => expect(await scores(page)).toEqual(["1 Ann 0 0", `2 ${BOB} 0 0`]));
  }

  await bob.keyboard.press("KeyS", { delay: 100 });
  await until(async () => expect((await placeOf(ann, BOB)).y).toBeGreaterThan(HEIGHT / 2));
  await until(() => expect(world.has(bobShip, Shield)).toBe(false));

  // However far a slow machine has let him drift, he is within range again.
  world.commands.set(bobShip, Position, { x: 200, y: 150 });
  await ann.mouse.down();
  await until(async () => {
    const { x, y } = await placeOf(ann, BOB);
    await ann.mouse.move(x, y);
    expect(await scores(ann)).toEqual(["1 Ann 1 0", `2 ${BOB} 0 1`]);
  });
  await ann.mouse.up();
  await bob.getByText(`Ann wrecked ${BOB}`).first().waitFor({ state: "attached" });

  await bob.close();
  await until(async () => expect(await scores(ann)).toHaveLength(1));
  expect(problems).toEqual([]);

  await server.close();
  await ann.getByRole("alert").getByText("The server cannot be reached.").waitFor();
  expect(await ann.getByPlaceholder("Your name").inputValue()).toBe("Ann");
});
