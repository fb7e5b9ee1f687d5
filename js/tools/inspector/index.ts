import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { EcsError, World } from "../../index.js";
import { expected } from "../../schema/errors/index.js";
import { type Editor, editor } from "../editor/index.js";
import { type InspectorOptions, withDefaults } from "./options.js";
import { readPage, serverFor } from "./server.js";
import { Session } from "./session.js";

export type { InspectorOptions };

/** A running inspector, as `inspect` gives it. */
export interface Inspector extends AsyncDisposable {
  /** The page's address. It holds the token. */
  readonly url: string;
  /** The port that it listens on. */
  readonly port: number;
  /** For a program that steps the world itself, and should not while this holds. */
  readonly isPaused: boolean;
  /** Stops serving, as disposing of the world does. A world that it has paused goes on. */
  close(): Promise<void>;
}

/** How to shut each world's open inspector. */
const open = new WeakMap<World, () => void>();
const closer = {
  name: "colonnade/inspector",
  install() {},
  dispose: (world: World) => open.get(world)?.(),
};

function editorOf(world: World): Editor {
  const plugin = editor();
  if (!world.hasPlugin(plugin)) world.use(plugin);
  return (world as World & { editor: Editor }).editor;
}

/**
 * Serves a page that shows the world as it runs, and can edit, pause and step it.
 *
 * It keeps the process alive until it is closed or the world is disposed. Edits are transactions of
 * the editor plugin, which it installs if need be. A program that steps the world itself must hold
 * off while `isPaused`. The world is traced only while a page is open. A request needs the token,
 * an allowed `Host`, and no foreign `Origin`; there is no TLS.
 *
 * | A search term | Finds entities |
 * | --- | --- |
 * | `Position`, `!Position` | with or without it |
 * | `Health.now < 50` | by a field: `=`, `!=`, `<`, `<=`, `>`, `>=`, or `~` for "contains" |
 * | `16777219`, `#3` | by handle, or by index |
 * | `to:16777219`, `ChildOf(16777219)` | with a pair of any or this relation |
 * | `in:dungeon`, `is:disabled` | in a space; that are disabled |
 * | anything else | with that text in a field or a component's name |
 */
export async function inspect(world: World, options: InspectorOptions = {}): Promise<Inspector> {
  if (!(world instanceof World)) throw expected("inspect takes a world first", world);
  const { port, host, hostname, readOnly, ...access } = withDefaults(options);
  if (open.has(world))
    throw new EcsError("NOT_ALLOWED_NOW", "this world has an inspector already: close that first");
  const page = readPage();
  if (!world.hasPlugin(closer)) world.use(closer);
  const session = new Session(world);
  const server = serverFor(session, access, page);
  const listening = once(server.listen(port, host), "listening");
  // A connection that cannot be accepted must not end the game.
  server.on("error", () => {});

  let closed: Promise<void> | undefined;
  const stopServing = () =>
    new Promise<void>((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  function shut(): Promise<void> {
    if (closed !== undefined) return closed;
    closed = server.listening ? stopServing() : listening.then(stopServing, () => {});
    open.delete(world);
    session.close();
    return closed;
  }
  open.set(world, shut);

  try {
    await listening;
  } catch (cause) {
    await shut();
    const message = `the inspector cannot listen: ${(cause as Error).message}`;
    throw new EcsError("INSPECTOR_FAILED", `${message}; give another port, or 0`, { cause });
  }
  if (closed !== undefined)
    throw new EcsError("WORLD_DISPOSED", "the world was disposed while its inspector started");
  try {
    // Only now, as a plugin cannot be taken out again.
    if (!readOnly) session.editor = editorOf(world);
  } catch (thrown) {
    await shut();
    throw thrown;
  }
  async function close() {
    const wasOpen = closed === undefined;
    const closing = shut();
    if (wasOpen) session.pause.resume();
    await closing;
  }
  const bound = (server.address() as AddressInfo).port;
  return {
    url: `http://${hostname}:${bound}/${access.token}/`,
    port: bound,
    get isPaused() {
      return closed === undefined && session.pause.isPaused;
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
