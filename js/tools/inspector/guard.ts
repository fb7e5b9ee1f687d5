// Who is answered at all.
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isRecord } from "../../schema/errors/index.js";

const MAX_BODY_BYTES = 64 * 1024;

export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export interface Access {
  readonly token: string;
  /** In lower case, without ports, since a tunnel may have another. */
  readonly hostnames: readonly string[];
}

const digestOf = (text: string) => createHash("sha256").update(text).digest();

/** Gives what follows the token in the request's path. */
export function admit({ headers, url = "" }: IncomingMessage, access: Access): string {
  const host = headers.host?.toLowerCase() ?? "";
  // Another site's name that resolves to this machine would otherwise count as the same origin.
  if (!access.hostnames.includes(host.replace(/:\d+$/, "")))
    throw new HttpError(403, "this Host is not allowed: list its name in the option hostnames");
  const { origin } = headers;
  if (origin !== undefined && origin !== `http://${host}` && origin !== `https://${host}`)
    throw new HttpError(403, "requests from another Origin are not allowed");
  const [, token = "", rest = ""] = /^\/([^/?]*)(.*)$/.exec(url) ?? [];
  if (timingSafeEqual(digestOf(token), digestOf(access.token))) return rest;
  throw new HttpError(403, "the token is missing or wrong: open the url that inspect() gave");
}

export async function bodyOf(request: IncomingMessage): Promise<Record<string, unknown>> {
  const tooLarge = () => new HttpError(413, `a request may hold at most ${MAX_BODY_BYTES} bytes`);
  if (request.headers["content-type"]?.split(";")[0] !== "application/json")
    throw new HttpError(415, "the Content-Type must be application/json");
  if (Number(request.headers["content-length"]) > MAX_BODY_BYTES) throw tooLarge();
  const text = await new Promise<string>((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    request.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size > MAX_BODY_BYTES) reject(tooLarge());
      else chunks.push(chunk);
    });
    request.on("end", () => resolve(Buffer.concat(chunks).toString()));
    request.on("error", reject);
  });
  try {
    const body = JSON.parse(text);
    if (isRecord(body)) return body;
  } catch {}
  throw new HttpError(400, "the body must be a JSON object");
}
