import type { Plugin } from "../index.js";
import { checkInteger, checkOptions } from "../schema/check.js";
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

/** A plugin that adds `world.editor`: transactions with undo and redo, over the command queue. */
export function editor(options: EditorOptions = {}): Plugin<{ editor: Editor }> {
  checkOptions(options, "editor", ["maxSteps", "maxChanges"]);
  const { maxSteps = 100, maxChanges = 1_000_000 } = options;
  const limits = {
    maxSteps: checkInteger(maxSteps, "maxSteps", 1, Number.MAX_SAFE_INTEGER),
    maxChanges: checkInteger(maxChanges, "maxChanges", 1, Number.MAX_SAFE_INTEGER),
  };
  return {
    name: "colonnade/editor",
    install: (world) => ({ editor: new LiveEditor(world, limits) }),
    settle: (world) => LiveEditor.settle(world.editor as LiveEditor),
    dispose: (world) => LiveEditor.dispose(world.editor as LiveEditor),
  };
}
