import type { CommandBuffer } from "./command-buffer.js";
import type { StateParts } from "./component-state.js";
import type { Components } from "./components.js";
import type { Journal } from "./journal.js";

/** All of a `Storage` but its applier: what that, and all that it calls, work with. */
export interface StoreParts extends StateParts {
  readonly components: Components;
  readonly journal: Journal;
  readonly commandBuffer: CommandBuffer;
  readonly retention: number;
}
