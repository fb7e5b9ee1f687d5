// Reads and writes by handle.

import { layout } from "../host/addon.js";
import { dataOf } from "../schema/conditions.js";
import type { Entity } from "../schema/entity.js";
import { expected, unfilled } from "../schema/errors/index.js";
import { scopeFor, sourcesOf } from "../schema/fields/source.js";
import { generate } from "../schema/generate.js";
import { type ComponentInfo, FieldInfo, findInfo, Packed } from "../schema/info.js";
import { readWords } from "../schema/packed-words.js";
import { pairOf } from "../schema/relations.js";
import { type ChangeQueue, OP_CALLBACK } from "./change-queue.js";
import type { Storage } from "./storage.js";
import type { ColumnSet } from "./table.js";

const { opAdd } = layout;

interface RowCode {
  copy(columns: ColumnSet, row: number, out: object | undefined): object;
  read: ((columns: ColumnSet, row: number) => unknown)[];
  write: ((columns: ColumnSet, row: number, value: unknown) => void)[];
}

function generateRowCode({ fields }: ComponentInfo): RowCode {
  const sources = sourcesOf(fields);
  const reads = sources.map((field) => field.read("columns", "row"));
  const writers = sources.map(
    (it) =>
      `(columns, row, value) => { ${it.checkGiven("value")} ${it.write("columns", "row", "value")} }`,
  );
  return generate(
    scopeFor(fields),
    `return {
      copy(columns, row, out) {
        if (out === undefined) return { ${sources.map(({ key }, at) => `${key}: ${reads[at]}`)} };
        ${sources.map(({ key }, at) => `out[${key}] = ${reads[at]};`).join("\n")}
        return out;
      },
      read: [${reads.map((read) => `(columns, row) => ${read}`)}],
      write: [${writers}],
    }`,
  );
}

export function rowCode(info: ComponentInfo): RowCode {
  info.rowCode ??= generateRowCode(info);
  return info.rowCode as RowCode;
}

/** A list would get properties, and its elements would stay as they are. */
const canCopyInto = (out: unknown): out is object =>
  typeof out === "object" && out !== null && !Array.isArray(out) && !ArrayBuffer.isView(out);

/** A definition or a field in its place shows that the entity was left out. */
export function checkEntityFirst(entity: unknown): void {
  if (typeof entity !== "number" && (entity instanceof FieldInfo || findInfo(entity)))
    throw expected("expected an entity first", entity);
}

const OUT_RULE = "get reads one field or component, and out must be an object to copy into";
const notOut = (out: unknown) => expected(OUT_RULE, out, "INVALID_VALUE");

/** A field's value, a copy of a component, or an object. If it is absent: `undefined`, or an error. */
export function get(
  { components }: Storage,
  entity: Entity,
  what: unknown,
  out: unknown,
  required: boolean,
): unknown {
  if (what instanceof FieldInfo) {
    if (out instanceof FieldInfo) throw notOut(out);
    const state = components.stateOf(what.component);
    const row = required ? state.rowOf(entity) : state.find(entity);
    return row < 0
      ? undefined
      : rowCode(state.info).read[what.id - state.info.id - 1](state.columns, row);
  }
  checkEntityFirst(entity);
  const { info, target } = dataOf(what);
  if (out !== undefined && !canCopyInto(out)) throw notOut(out);
  const state = components.stateOf(info);
  const row = required ? state.rowOf(entity, target) : state.find(entity, target);
  if (row < 0) return undefined;
  const object = state.objects?.of(entity);
  try {
    return object ?? rowCode(info).copy(state.columns, row, out);
  } catch (thrown) {
    throw unfilled(out, thrown);
  }
}

/** The queue in which the component or pair still waits to be added, if there is one. */
export function queueAdding(
  { entities, commandBuffer }: Storage,
  entity: Entity,
  info: ComponentInfo,
  target = 0,
): ChangeQueue | undefined {
  if (!commandBuffer.hasQueued || entities.slotOf(entity) < 0) return undefined;
  const queue = commandBuffer.queueDeciding(entity, info, target);
  return queue?.willHave(entity, info, target) ? queue : undefined;
}

export function markChanged(storage: Storage, entity: Entity, info: ComponentInfo): void {
  const state = storage.components.stateOf(info);
  const mark = () => {
    state.writeCount++;
    state.writes?.mark(entity);
  };
  state.checkWritable(entity);
  const queue = queueAdding(storage, entity, info);
  if (state.find(entity) >= 0) mark();
  else if (queue === undefined) throw state.missing(entity);
  else queue.push(OP_CALLBACK, entity, () => state.isOn(entity) && mark());
}

/** A write to a component that is there already waits only if a change to come may undo it. */
function mustWait(
  { applier, components, commandBuffer }: Storage,
  entity: Entity,
  packed: Packed,
  target = 0,
): boolean {
  let waits =
    applier.isChanging(entity) || !components.stateOf(packed.components[0]).isOn(entity, target);
  readWords(packed, (field) => {
    waits ||= commandBuffer.anyQueue((queue) => queue.willOverwrite(entity, field));
  });
  return waits;
}

export function setField(storage: Storage, entity: Entity, field: FieldInfo, value: unknown): void {
  const info = field.component;
  const queue = queueAdding(storage, entity, info);
  const packed = queue && field.pack(value);
  if (packed !== undefined && mustWait(storage, entity, packed)) {
    queue?.push(opAdd, entity, [packed]);
    return;
  }
  const state = storage.components.stateOf(info);
  state.checkWritable(entity);
  const row = state.rowOf(entity);
  rowCode(info).write[field.id - info.id - 1](state.columns, row, value);
  state.wrote(entity);
}

function setObject(storage: Storage, entity: Entity, info: ComponentInfo, instance: unknown): void {
  const packed = info.adopting(instance);
  const queue = queueAdding(storage, entity, info);
  queue?.push(opAdd, entity, [packed]);
  if (queue !== undefined) return;
  const state = storage.components.stateOf(info);
  state.checkWritable(entity);
  state.rowOf(entity);
  if (state.objects?.attach(entity, { instance })) state.writes?.mark(entity);
}

/** An exclusive relation's target once the queued changes have been applied, or 0. */
function targetToCome(
  { components, commandBuffer }: Storage,
  entity: Entity,
  info: ComponentInfo,
): number {
  const queued = commandBuffer.queueDeciding(entity, info, 0)?.lastTarget(entity, info);
  return queued || components.stateOf(info).targetOf(entity);
}

/** With `resets`, the fields that are not given go back to their defaults. */
export function setValues(
  storage: Storage,
  entity: Entity,
  what: unknown,
  values: unknown,
  resets: boolean,
): void {
  checkEntityFirst(entity);
  const { info, target: given } = dataOf(what);
  if (info.kind === "object") {
    setObject(storage, entity, info, values);
    return;
  }
  let packed = resets ? info.bundle(values) : info.pack(values);
  if (resets)
    packed = new Packed(packed.components, info.defaults.words.concat(packed.words.slice(1)));
  const state = storage.components.stateOf(info);
  state.checkWritable(entity, given);
  const isPair = info.kind === "relation";
  const target = isPair && given === 0 ? targetToCome(storage, entity, info) : given;
  const queue = isPair && target === 0 ? undefined : queueAdding(storage, entity, info, target);
  if (queue !== undefined && mustWait(storage, entity, packed, target)) {
    queue.push(opAdd, entity, [isPair ? pairOf(info, target, packed) : packed]);
    return;
  }
  const row = state.rowOf(entity, target);
  storage.mirror.table(state.table).write(info, packed.words, row);
  state.wrote(entity);
}
