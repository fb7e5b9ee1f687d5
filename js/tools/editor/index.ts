import type { Plugin, World } from "../../index.js";
import { checkInteger, checkOptions } from "../../schema/errors/index.js";
import { LiveEditor } from "./editor.js";
import type { Editor, EditorOptions } from "./types.js";

export type {
  Edit,
  EditOptions,
  Editor,
  EditorOptions,
  FieldHandle,
  Transaction,
} from "./types.js";

const editors = new WeakMap<World, LiveEditor>();

const checkLimit = (limit: number, name: string) =>
  limit === Infinity ? limit : checkInteger(limit, name, 1, Number.MAX_SAFE_INTEGER);

/** A plugin that adds `world.editor`: transactions with undo and redo, over the command queue. */
export function editor(options: EditorOptions = {}): Plugin<{ editor: Editor }> {
  checkOptions(options, "editor", ["maxSteps", "maxChanges"]);
  const { maxSteps = 100, maxChanges = 1_000_000 } = options;
  const limits = {
    maxSteps: checkLimit(maxSteps, "maxSteps"),
    maxChanges: checkLimit(maxChanges, "maxChanges"),
  };
  return {
    name: "colonnade/editor",
    install(world) {
      const live = new LiveEditor(world, limits);
      editors.set(world, live);
      return { editor: live.face };
    },
    settle: (world) => editors.get(world)?.fields.tell(),
    dispose: (world) => editors.get(world)?.forget("WORLD_DISPOSED", "disposed"),
  };
}
