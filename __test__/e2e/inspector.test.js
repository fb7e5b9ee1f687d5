import { ChildOf, component, system, t, World, write } from "colonnade";
import { inspect } from "colonnade/inspector";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { Frozen, Health, Position } from "../support/fixtures.js";
import { launchBrowser } from "./browser.js";

const slide = system({ name: "slide", query: [write(Position)], kernel: (p) => p.x++ });
const soon = (read) => expect.poll(read, { timeout: 60_000 });

let browser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

async function open(world, options) {
  const { url } = await inspect(world, options);
  const page = await browser.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    world.dispose();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return {
    page,
    text: (selector) => soon(() => page.textContent(selector)),
    click: (name) => page.getByRole("button", { name, exact: true }).click(),
    async type(label, text) {
      await page.getByLabel(label, { exact: true }).fill(text);
      await page.keyboard.press("Enter");
    },
  };
}

test("a running world is charted, paused, stepped, edited and undone", async () => {
  const world = new World();
  world.register(Frozen);
  world.addSystems(slide);
  const ship = world.spawn(Position, Health);
  world.spawn(ChildOf(ship));
  const { page, text, click, type } = await open(world);
  world.start();
  await text("#systems").toContain("slide");
  await text("#tables").toContain("Health, Position");
  const hasBars = () => {
    const canvas = document.getElementById("chart");
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return new Uint32Array(data.buffer).includes(0xfffea86e);
  };
  await soon(() => page.evaluate(hasBars)).toBe(true);

  // What is being typed outlasts the live values around it.
  await page.click(".row");
  await page.getByLabel("Position.y").fill("12");
  const x = await page.getByLabel("Position.x").inputValue();
  await soon(() => page.getByLabel("Position.x").inputValue()).not.toBe(x);
  await page.keyboard.press("Enter");
  await soon(() => world.get(ship, Position.y)).toBe(12);

  await click("Pause");
  await text("#status").toBe("paused");
  const { tick } = world;
  await click("Step");
  await text(".row").toContain(`Position${tick + 1}, 12`);
  await type("Health.now", "many");
  await text("#notice").toContain('"many" is not a number');
  await soon(() => page.getByLabel("Health.now").inputValue()).toBe("100");
  await page.getByLabel("Health.hurt").click();
  await page.selectOption("#addable", "Frozen");
  await click("Add");
  await click("Remove Position");
  await click("Despawn");
  await text("#entity-count").toBe("0");
  await click("Undo");
  await text("#parts").toContain("Frozen");
  const back = world.editor.resolve(ship);
  expect([world.components(back), world.get(back, Health.hurt)]).toEqual([[Frozen, Health], true]);
  await click("Sources");
  await text("#rows").toBe(`${world.sources(back, ChildOf)[0]}ChildOf→ ${back}`);
  expect(world.tick).toBe(tick + 1);

  await click("Resume");
  await text("#status").toBe("running");
  world.dispose();
  await text("#status").toBe("no connection");
});

test("names and values that look like markup are shown as text", async () => {
  const markup = "<i class=made>海</i>&amp;";
  const Odd = component(markup, { [markup]: t.string(), kind: t.enum([markup]) });
  const world = new World();
  world.addSystems(system({ name: markup, run() {} }));
  world.space(markup).spawn(Odd({ [markup]: markup }));
  const { page, text } = await open(world, { readOnly: true });
  world.start();
  await page.click(".row");
  for (const selector of ["#systems", "#tables", "#rows", "#about", "h3", ".label", "option"])
    await text(selector).toContain(markup);
  expect(await page.inputValue("textarea")).toBe(markup);
  expect(await page.locator(".made").count()).toBe(0);
  expect([await page.isDisabled("textarea"), await page.isVisible("#pause")]).toEqual([
    true,
    false,
  ]);
});

test("a million running entities can be paged, searched and edited", async () => {
  const world = new World({ tickRate: 20 });
  world.addSystems(slide);
  const entities = world.spawnMany(1_000_000, Position, Health);
  const hurt = entities[876_543];
  world.set(hurt, Health.now, 3);
  const { page, text, click, type } = await open(world);
  world.start();
  await text("#pages").toBe("of 20,000");
  await type("Page", "20000");
  await text(".row:last-child .handle").toBe(`${entities.at(-1)}`);
  await click("Previous page");
  await text(".row:last-child .handle").toBe(`${entities.at(-51)}`);
  expect(await page.locator(".row").count()).toBe(50);

  await type("Search", "Health.now < 50");
  await text("#matches").toBe("1");
  await page.click(".row");
  await type("Health.now", "75");
  await text("#matches").toBe("0");
  expect(world.get(hurt, Health.now)).toBe(75);
});
