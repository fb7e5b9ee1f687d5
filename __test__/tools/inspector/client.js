import { request } from "node:http";
import { inspect } from "colonnade/inspector";
import { expect, onTestFinished } from "vitest";

/** Unlike `fetch`, it sends a path and a Host as they are given. */
export function send(port, path, { body, ...options } = {}) {
  return new Promise((resolve, reject) => {
    const address = { host: "127.0.0.1", port, path, agent: false };
    const sent = request({ ...address, ...options }, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      resolve({ status: response.statusCode, headers: response.headers, text });
    });
    sent.on("error", reject).end(body);
  });
}

/** An inspector of the world, and the page's calls to it. Both end with the test. */
export async function inspected(world, options) {
  const inspector = await inspect(world, options);
  onTestFinished(() => world.dispose());
  const base = new URL(inspector.url).pathname;
  const call = async (path, init) => (await fetch(new URL(path, inspector.url), init)).json();
  const get = (path, query) => call(`api/${path}?${new URLSearchParams(query)}`);
  const headers = { "content-type": "application/json" };
  async function list(query) {
    let reply;
    do reply = await get("entities", query);
    while (reply.isUpdating);
    return reply;
  }
  return {
    inspector,
    get,
    list,
    send: (path, init) => send(inspector.port, base + path, init),
    act: (body) => call("api/act", { method: "POST", headers, body: JSON.stringify(body) }),
    state: (query = {}) => get("state", query),
    async found(search) {
      const reply = await list({ search });
      expect(reply.error).toBeUndefined();
      return reply.rows.map(({ entity }) => entity);
    },
  };
}
