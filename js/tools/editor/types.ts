import type {
  BundleLike,
  Carried,
  Commands,
  Entity,
  Field,
  FieldType,
  Pair,
  Patch,
  ValueOf,
} from "../../index.js";

export interface EditorOptions {
  /** The most steps that can be undone. The default is 100. */
  maxSteps?: number;
  /** The most entities, components and pairs that all steps may hold. The default is 1,000,000. */
  maxChanges?: number;
}

/**
 * Consecutive edits that have the same `merge` and only set fields become one step. Use a new value
 * for each gesture.
 */
export interface EditOptions {
  /** What `undoLabels` and `redoLabels` call it. */
  label?: string;
  /** Consecutive edits with the same value here, which only set fields, make one step. */
  merge?: unknown;
}

/**
 * Each call is applied at once, and throws if it is refused. Only despawns wait for the end.
 *
 * If its function throws, all of its changes are taken back, and those of its observers. Its
 * despawns are applied last. It cannot spawn during an iteration: use `for…of`. A step does not
 * hold changes made through `world`, events, or changes inside an object.
 */
export interface Transaction {
  spawn(...bundles: BundleLike[]): Entity;
  /** Spawns in the space of that name. */
  spawnIn(space: string, ...bundles: BundleLike[]): Entity;
  despawn(entity: Entity): void;
  add(entity: Entity, ...bundles: BundleLike[]): void;
  remove(entity: Entity, ...definitions: (Carried | Pair)[]): void;
  readonly set: Commands["set"];
  enable: Commands["enable"];
  disable: Commands["disable"];
}

/**
 * A transaction, an undo or a redo in the command queue.
 *
 * `done` settles only in a step or a flush, so do not await it ahead of your own `step()`. If
 * nobody has asked for it, a refusal is thrown by the step.
 */
export interface Edit<Result = void> {
  readonly status: "pending" | "applied" | "refused";
  /** There once it has been applied. */
  readonly result: Result | undefined;
  /** Rejects if it is refused, or the world is restored or disposed first. */
  readonly done: Promise<Result>;
}

/** One field of one entity or singleton. */
export interface FieldHandle<Type extends FieldType = FieldType> {
  /** As the world has it now: `undefined` while the entity is dead or lacks the component. */
  readonly value: ValueOf<Type> | undefined;
  /** Throws at once for a value that the field cannot hold. */
  set(value: Required<Patch<{ value: Type }>>["value"], options?: EditOptions): Edit;
  /** Tells of a new value after each step, update and edit, and returns the way to stop. */
  onChange(listener: (value: ValueOf<Type> | undefined) => void): () => void;
}

/**
 * `world.editor`. Edits go through the command queue, so a recording logs them.
 *
 * Undoing a despawn brings back all that died, under new handles, and points references and pairs
 * at those. The game may go on between an edit and its undo: only the fields that the step changed
 * are written, and what has gone is passed over. An undo that would close a cycle or pass a limit
 * is refused whole.
 *
 * Observers hear of an undo or a redo, but what they change then is discarded, since the step holds
 * what they did the first time. A restore or a rollback forgets every step, and refuses the edits
 * that wait.
 */
export interface Editor {
  /** Queues a function, whose changes are one step: all of them are applied, or none. */
  transact<Result>(body: (transaction: Transaction) => Result, options?: EditOptions): Edit<Result>;
  /** Its result tells whether there was a step to undo when its turn came. */
  undo(): Edit<boolean>;
  redo(): Edit<boolean>;
  readonly canUndo: boolean;
  readonly canRedo: boolean;
  /** The label of each step, the next one first. */
  readonly undoLabels: string[];
  readonly redoLabels: string[];
  /** Forgets every step. */
  clear(): void;
  /** The handle under which an undo or a redo has brought the entity back; otherwise the same. */
  resolve(entity: Entity): Entity;
  field<Type extends FieldType>(entity: Entity, field: Field<Type>): FieldHandle<Type>;
  field<Type extends FieldType>(field: Field<Type, "singleton">): FieldHandle<Type>;
}
