import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createServer, type IncomingMessage, type Server } from "node:http";
import { extname } from "node:path";
import { EcsError, isEcsError } from "../../index.js";
import { type Access, admit, bodyOf, HttpError } from "./guard.js";
import type { Session } from "./session.js";

/** The page needs no build, so the package holds it where it is written. */
const PAGE = new URL("../../../js/tools/inspector/page/", import.meta.url);
const MAX_CONNECTIONS = 64;
const LIMITS = { maxHeaderSize: 16 * 1024, headersTimeout: 10_000, requestTimeout: 10_000 };

const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".svg": "image/svg+xml",
};

const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy":
    "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "cross-origin-resource-policy": "same-origin",
  // The address holds the token.
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

interface Reply {
  readonly status: number;
  readonly type: string;
  readonly body: string | Buffer;
  readonly headers?: Record<string, string>;
}

const json = (value: unknown, status = 200): Reply => ({
  status,
  type: "application/json",
  body: JSON.stringify(value),
});

/** By path, so that no request ever names a file. */
export function readPage(): Map<string, Reply> {
  if (!existsSync(PAGE)) {
    const message = `the inspector's page is not at ${PAGE}: leave colonnade out of your bundle`;
    throw new EcsError("INSPECTOR_FAILED", message);
  }
  const files = readdirSync(PAGE).map((name): [string, Reply] => [
    name === "index.html" ? "/" : `/${name}`,
    { status: 200, type: TYPES[extname(name)], body: readFileSync(new URL(name, PAGE)) },
  ]);
  return new Map(files);
}

function replyToError(thrown: unknown): Reply {
  const error = thrown instanceof Error ? thrown.message : "something that is no Error was thrown";
  if (isEcsError(thrown)) return json({ error, code: thrown.code }, 400);
  if (!(thrown instanceof HttpError)) return json({ error }, 500);
  // What is left of its body is not worth reading.
  return { ...json({ error }, thrown.status), headers: { connection: "close" } };
}

export function serverFor(session: Session, access: Access, page: Map<string, Reply>): Server {
  async function replyTo(request: IncomingMessage): Promise<Reply> {
    const [path, ...rest] = admit(request, access).split("?");
    const query = new URLSearchParams(rest.join("?"));
    const method = path === "/api/act" ? "POST" : "GET";
    if (request.method !== method) throw new HttpError(405, `this takes only ${method}`);
    if (path === "") return { ...json({}, 308), headers: { location: `${access.token}/` } };
    if (path === "/api/state") return json(session.state(query));
    if (path === "/api/entities") return json(session.entities(query));
    if (path === "/api/act") {
      if (session.editor === undefined) throw new HttpError(403, "this inspector is read-only");
      return json(await session.act(session.editor, await bodyOf(request)));
    }
    const file = page.get(path);
    if (file === undefined) throw new HttpError(404, "there is no such page");
    return file;
  }

  const server = createServer(LIMITS, async (request, response) => {
    const { status, type, body, headers } = await replyTo(request).catch(replyToError);
    response.writeHead(status, {
      ...HEADERS,
      ...headers,
      "content-type": `${type}; charset=utf-8`,
    });
    response.end(body);
  });
  server.maxConnections = MAX_CONNECTIONS;
  return server;
}
