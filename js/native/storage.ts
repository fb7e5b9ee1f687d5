import { Components } from "./components.js";
import { Entities } from "./entities.js";
import { Journal } from "./journal.js";
import { Mirror } from "./mirror.js";
import { Walks } from "./walks.js";

/** The parts through which JavaScript reaches one world's data. */
export class Storage {
  readonly mirror: Mirror;
  readonly entities: Entities;
  readonly components: Components;
  readonly journal: Journal;
  readonly walks: Walks;

  constructor(
    maxEntities: number,
    maxBytes: number,
    readonly checks: boolean,
  ) {
    this.mirror = new Mirror(maxEntities, maxBytes);
    this.entities = new Entities(this.mirror, maxEntities);
    this.components = new Components(this.mirror, this.entities);
    this.journal = new Journal(this.mirror, this.components);
    this.walks = new Walks(this.mirror, this.entities, this.journal);
  }
}
