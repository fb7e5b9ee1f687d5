import { ChildOf, component, system, t, World, write } from "colonnade";
import { inspect } from "colonnade/inspector";
import { Replicator } from "colonnade/replication";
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
  await text(".refusal:visible").toContain('"many" is not a number');
  await page.getByLabel("Health.now").press("Escape");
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

test("a refused value stays in its field, with its message, until it is mended", async () => {
  const world = new World();
  world.addSystems(slide);
  const ship = world.spawn(Position);
  const { page, text, type } = await open(world);
  world.start();
  await page.click(".row");
  await type("Position.y", "1e40");
  await text(".refusal:visible").toContain("range of an f32");
  const x = await page.getByLabel("Position.x").inputValue();
  await soon(() => page.getByLabel("Position.x").inputValue()).not.toBe(x);
  expect([await page.getByLabel("Position.y").inputValue(), world.get(ship, Position.y)]).toEqual([
    "1e40",
    0,
  ]);
  await type("Position.y", "1e4");
  await soon(() => page.locator(".refusal:visible").count()).toBe(0);
  await soon(() => page.getByLabel("Position.y").inputValue()).toBe("10000");
});

test("a search says how it was read, and a wrong one leaves no rows", async () => {
  const world = new World();
  const hurt = world.spawn(Position, Health({ now: 3 }));
  world.spawn(Position, Health({ now: 3 }), Frozen);
  const { page, text, type } = await open(world);
  const readings = () => soon(() => page.locator("#readings span").allTextContents());
  await type(
    "Search",
    await page.getByLabel("Search", { exact: true }).getAttribute("placeholder"),
  );
  await readings().toEqual(["has Position", "not: has Frozen", "Health.now < 50"]);
  expect(await page.locator(".handle").allTextContents()).toEqual([`${hurt}`]);
  await type("Search", "Health.now < few");
  await readings().toEqual(['"few" is not a number']);
  expect([await page.textContent("#rows"), await page.textContent("#matches")]).toEqual(["", ""]);
  await type("Search", "Postion");
  await readings().toEqual(['contains "Postion" (no component has this name)']);
  await text("#matches").toBe("0");
});

test("a system that throws shows until it is dismissed, and again if it goes on", async () => {
  const world = new World();
  world.addSystems(
    system({
      name: "loot",
      run() {
        throw new Error("<i class=made>no table</i>");
      },
    }),
  );
  const { page, text, click } = await open(world);
  expect(() => world.step()).toThrow("no table");
  await text("#failures").toMatch(/loot.*<i class=made>no table<\/i>once, at tick 1/);
  await click("Dismiss");
  expect(await page.isVisible("#failures li")).toBe(false);
  expect(() => world.step()).toThrow("no table");
  await text("#failures li:visible").toContain("2 times, last at tick 2");
});

test("a server that has stopped answering shows, and so does its return", async () => {
  const world = new World();
  const { page, text } = await open(world);
  world.start();
  await text("#status").toBe("running");
  await page.route("**/api/**", () => {});
  await text("body.stale #status").toBe("not answering");
  await page.unrouteAll();
  await text("body:not(.stale) #status").toBe("running");
});

test("bandwidth shows by component and by peer, while there is a replicator", async () => {
  const world = new World();
  world.addSystems(slide);
  const [ship] = world.spawnMany(100, Position, Health);
  const { page, text, click } = await open(world);
  await text("#entity-count").toBe("100");
  expect(await page.isVisible("#bandwidth")).toBe(false);
  const net = new Replicator(world, { components: [Position, Health] });
  net.connect({ entity: ship });
  const sending = setInterval(() => net.encode(() => {}), 20);
  onTestFinished(() => clearInterval(sending));
  world.start();
  await text("#bandwidth-summary").toMatch(/^[1-9].*B\/s to 1 peer$/);
  await text("#by-component").toMatch(/Position[1-9].*Health/);
  await text("#by-peer td:nth-child(2)").toBe("100");
  await click(`→ ${ship}`);
  await text("#subject").toBe(`${ship}`);
  clearInterval(sending);
  net.dispose();
  await soon(() => page.isVisible("#bandwidth")).toBe(false);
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
