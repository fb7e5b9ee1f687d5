import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { serve } from "../../examples/arena/server/serve.js";
import {
  Gun,
  Input,
  Kill,
  Position,
  Round,
  Shield,
  Velocity,
} from "../../examples/arena/shared/definitions.js";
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

async function join(url, name, problems = [], options = {}) {
  const page = await browser.newPage({ viewport: { width: WIDTH, height: HEIGHT }, ...options });
  onTestFinished(() => page.close());
  page.on("pageerror", (error) => problems.push(error));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  await page.addInitScript(noteNames);
  await page.goto(url);
  await page.getByPlaceholder("Your name").fill(name);
  await page.getByRole("button", { name: "Play" }).evaluate((it) => [it.click(), it.click()]);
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

test("two players see each other, move, fight and leave", async () => {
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
});

async function alone(options) {
  const arena = emptyArena();
  const server = await serve(arena);
  onTestFinished(server.close);
  const page = await join(server.url, "Ann", [], options);
  const [{ entity }, ...others] = arena.players;
  expect(others).toEqual([]);
  return { world: arena.world, server, page, entity };
}

/** Runs in the page. The camera follows the ship, and each frame's first move of the pen is the camera's. */
function framesUntilItMoves() {
  const { prototype } = CanvasRenderingContext2D;
  const { translate } = prototype;
  const { promise, resolve } = Promise.withResolvers();
  let [start, frames, isNewFrame] = [undefined, 0, false];
  const { setTransform } = prototype;
  prototype.setTransform = function (...numbers) {
    isNewFrame = true;
    setTransform.apply(this, numbers);
  };
  prototype.translate = function (x, y) {
    translate.call(this, x, y);
    if (!isNewFrame) return;
    isNewFrame = false;
    if (start === undefined) dispatchEvent(new KeyboardEvent("keydown", { code: "KeyD" }));
    start ??= x;
    if (x === start) return void frames++;
    dispatchEvent(new KeyboardEvent("keyup", { code: "KeyD" }));
    Object.assign(prototype, { translate, setTransform });
    resolve(frames);
  };
  return promise;
}

test("at 200 ms, a ship moves in the first frame after a key, and only with prediction", async () => {
  const { world, page, entity } = await alone();
  await page.locator("summary").click();
  await page.getByLabel("Add latency").fill("200");
  const roundTrip = async () => Number.parseInt(await page.locator("summary").innerText(), 10);
  // It is timed by frames, and may fall short by one.
  await until(async () => expect(await roundTrip()).toBeGreaterThan(150));
  // A slow machine runs some frames while it waits for the server, or between the same two ticks.
  const quickest = async () => {
    const counts = [];
    for (let tries = 0; tries < 3; tries++) {
      world.commands.defer(() => world.replace(entity, Velocity));
      const { tick } = world;
      await until(() => expect(world.tick).toBeGreaterThan(tick + 200));
      counts.push(await page.evaluate(framesUntilItMoves));
      await until(() => expect(world.get(entity, Velocity.x)).toBeGreaterThan(0));
      await until(() => expect(world.get(entity, Input.moveX)).toBe(0));
    }
    return Math.min(...counts);
  };
  world.commands.set(entity, Position, { x: -600, y: 0 });
  expect(await quickest()).toBe(1);
  await page.getByLabel("Predict").uncheck();
  expect(await quickest()).toBeGreaterThan(2);
}, 180_000);

test("a phone flies, aims and fires by touch, and its panels keep apart", async () => {
  const phone = { viewport: { width: 360, height: 640 }, hasTouch: true, isMobile: true };
  const { world, page, entity } = await alone(phone);
  const session = await page.context().newCDPSession(page);
  const touch = (type, ...points) =>
    session.send("Input.dispatchTouchEvent", {
      type,
      touchPoints: points.map(([x, y], id) => ({ x, y, id })),
    });
  const expectInput = (values) =>
    until(() => expect(world.get(entity, Input)).toMatchObject(values));

  await touch("touchStart", [60, 400]);
  await touch("touchMove", [60, 300]);
  await expectInput({ moveX: 0, moveY: -1, isFiring: false });
  await touch("touchStart", [60, 300], [180, 420]);
  await expectInput({ moveY: -1, aim: Math.fround(Math.PI / 2), isFiring: true });
  await touch("touchMove", [60, 300], [300, 320]);
  await expectInput({ aim: 0, isFiring: true });
  await touch("touchCancel");
  await expectInput({ moveY: 0, isFiring: false });
  await page.getByRole("button", { name: "Rocket" }).tap();
  await until(() => expect(world.get(entity, Gun.rocketAt)).toBeGreaterThan(0));

  world.commands.emit(Kill, { killer: entity, victim: entity });
  world.commands.defer(() => world.set(Round.secondsLeft, 1));
  await page.getByText("The round is a draw").waitFor();
  const boxes = await page
    .locator(".panel")
    .evaluateAll((all) => all.map((it) => it.getBoundingClientRect().toJSON()));
  const overlap = (a, b) =>
    a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  expect(boxes.length).toBe(7);
  expect(
    boxes.filter((a) => a.left < 0 || a.right > 360 || boxes.some((b) => overlap(a, b))),
  ).toEqual([]);
});

test("a page says when the server is silent, joins one that has restarted, and keeps its name", async () => {
  const { world, server, page } = await alone();
  world.stop();
  await page.getByRole("alert").getByText("not answering").waitFor();
  world.start();
  await page.getByRole("alert").waitFor({ state: "detached" });

  await server.close();
  await page.getByRole("alert").getByText("Trying again").waitFor();
  const next = emptyArena();
  onTestFinished((await serve(next, { port: Number(new URL(server.url).port) })).close);
  await page.getByRole("alert").waitFor({ state: "detached" });
  await page.keyboard.down("KeyW");
  await until(() => expect(next.world.get(next.world.query(Input).first, Input.moveY)).toBe(-1));

  await page.reload();
  expect(await page.getByPlaceholder("Your name").inputValue()).toBe("Ann");
});
