import { World } from "colonnade";
import { inspect } from "colonnade/inspector";
import { expect, test } from "vitest";
import { runModule, runOnDeno } from "../../support/child.js";
import { inspected, send } from "./client.js";

const post = (body, headers) => ({
  method: "POST",
  headers: { "content-type": "application/json", ...headers },
  body,
});
const SPAWN = '{"action":"spawn"}';

test("by default it is on loopback, and everything is behind a random token", async () => {
  const { inspector, send: sendWithToken } = await inspected(new World());
  const other = (await inspected(new World())).inspector;
  expect(inspector.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\w-]{32}\/$/);
  const page = await sendWithToken("");
  expect([page.status, page.headers["content-type"]]).toEqual([200, "text/html; charset=utf-8"]);
  expect(page.headers["content-security-policy"]).toContain("default-src 'self'");

  const own = new URL(inspector.url).pathname;
  for (const start of ["/", new URL(other.url).pathname, `${own.slice(0, -2)}/`]) {
    for (const path of ["", "main.js", "api/state"])
      expect((await send(inspector.port, start + path)).status).toBe(403);
  }
  expect((await send(inspector.port, own.slice(0, -1))).headers.location).toBe(own.slice(1));
  for (const path of ["../server.ts", "nothing", "api"])
    expect((await sendWithToken(path)).status).toBe(404);
});

test("Host and Origin must be its own", async () => {
  const world = new World();
  const { inspector, send } = await inspected(world, { hostnames: ["Game.test"] });
  const statusOf = async (headers) => (await send("api/act", post(SPAWN, headers))).status;
  for (const headers of [
    { host: "other.test" },
    { host: `localhost.other.test:${inspector.port}` },
    { origin: "http://other.test" },
    { origin: "http://127.0.0.1:1" },
    { origin: "null" },
  ]) {
    expect(await statusOf(headers), JSON.stringify(headers)).toBe(403);
  }
  expect(world.entityCount).toBe(0);
  for (const headers of [
    { origin: new URL(inspector.url).origin },
    { host: "localhost:8000", origin: "http://localhost:8000" },
    { host: "game.test", origin: "https://game.test" },
  ]) {
    expect(await statusOf(headers), JSON.stringify(headers)).toBe(200);
  }
});

test("a request that is malformed or too large is refused, and the next is served", async () => {
  const world = new World();
  const { send } = await inspected(world);
  const large = JSON.stringify({ action: "spawn", padding: "x".repeat(66_000) });
  for (const [status, path, options] of [
    [413, "api/act", post(large)],
    [413, "api/act", post(large, { "transfer-encoding": "chunked" })],
    [431, `api/entities?search=${"x".repeat(20_000)}`],
    [400, `api/entities?search=${"x".repeat(257)}`],
    [400, "api/entities?page=-1"],
    [400, "api/state?entity=ship"],
    [400, "api/act", post("{")],
    [400, "api/act", post("null")],
    [400, "api/act", post('{"action":"constructor"}')],
    [400, "api/act", post('{"action":"despawn"}')],
    [415, "api/act", post(SPAWN, { "content-type": "text/plain" })],
    [405, "api/act"],
  ]) {
    expect((await send(path, options)).status, path.slice(0, 30)).toBe(status);
  }
  expect([(await send("api/state")).status, world.entityCount]).toEqual([200, 0]);
});

test("a read-only inspector changes nothing, and installs no editor", async () => {
  const world = new World();
  const { act, state } = await inspected(world, { readOnly: true, token: "a-token-of-my-own" });
  world.start();
  for (const action of ["spawn", "pause"])
    expect((await act({ action })).error).toMatch(/read-only/);
  expect(await state()).toMatchObject({ isReadOnly: true, status: "running", entities: 0 });
  expect(world.editor).toBeUndefined();
});

test("what cannot start says why, and leaves the world free for another try", async () => {
  const { inspector } = await inspected(new World());
  const world = new World();
  const fails = (options, code) => expect(inspect(world, options)).rejects.toMatchObject({ code });
  for (const options of [
    { port: "80" },
    { host: "" },
    { token: "short" },
    { prot: 1 },
    { hostnames: "a" },
  ])
    await fails(options, "INVALID_ARGUMENT");
  await fails({ port: inspector.port }, "INSPECTOR_FAILED");
  expect(world).not.toHaveProperty("editor");
  const first = await inspect(world);
  await fails({}, "NOT_ALLOWED_NOW");
  await first.close();
  const starting = fails({}, "WORLD_DISPOSED");
  world.dispose();
  await starting;
  await fails({}, "WORLD_DISPOSED");
});

test.each([
  ["Node", runModule],
  ["Deno", (source) => runOnDeno(source, ["--allow-net=127.0.0.1"])],
])("on %s it closes with its world, and the process ends", (_, run) => {
  const printed = run(`
    import { World } from "colonnade";
    import { inspect } from "colonnade/inspector";
    const world = new World();
    const { url } = await inspect(world);
    const headers = { "content-type": "application/json" };
    await (await fetch(url + "api/act", { method: "POST", headers, body: '${SPAWN}' })).text();
    console.log((await (await fetch(url + "api/state")).json()).entities);
    world.dispose();
    console.log(await fetch(url).then(() => "open", () => "closed"));`);
  expect(printed).toBe("1\nclosed");
});
