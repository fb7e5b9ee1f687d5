import { randomBytes } from "node:crypto";
import { isIPv6 } from "node:net";
import { EcsError } from "../../index.js";
import { checkInteger, checkOptions, expected } from "../../schema/errors/index.js";

/** Where `inspect` listens, and who may do what. */
export interface InspectorOptions {
  /** The default, 0, takes any that is free. */
  port?: number;
  /** The address to listen on. The default is 127.0.0.1. */
  host?: string;
  /** The names that a browser may use for it, besides `host` and those of loopback. */
  hostnames?: readonly string[];
  /** 16 to 256 letters, digits, `-` and `_`. The default is random. */
  token?: string;
  /** Refuses edits, pauses and steps. */
  readOnly?: boolean;
}

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

const isName = (value: unknown) => typeof value === "string" && value !== "";
const asInUrl = (host: string) => (isIPv6(host) ? `[${host}]` : host.toLowerCase());

export function withDefaults(options: InspectorOptions) {
  checkOptions(options, "inspect", ["port", "host", "hostnames", "token", "readOnly"]);
  const {
    port = 0,
    host = "127.0.0.1",
    hostnames = [],
    token = randomBytes(24).toString("base64url"),
    readOnly = false,
  } = options;
  // An empty one would listen on every interface.
  if (!isName(host)) throw expected("host must be an address", host);
  if (!Array.isArray(hostnames) || ![...hostnames].every(isName))
    throw expected("hostnames must be a list of names", hostnames);
  if (typeof token !== "string" || !/^[\w-]{16,256}$/.test(token))
    throw new EcsError("INVALID_ARGUMENT", "token must be 16 to 256 letters, digits, - and _");
  if (typeof readOnly !== "boolean") throw expected("readOnly must be true or false", readOnly);
  return {
    port: checkInteger(port, "port", 0, 65_535),
    host,
    hostname: asInUrl(host),
    hostnames: [...LOOPBACK, ...[host, ...hostnames].map(asInUrl)],
    token,
    readOnly,
  };
}
