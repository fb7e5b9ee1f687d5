// The component that a peer controls its entity with, and its values as lists of numbers.
import { checkOptions, EcsError, expected, isRecord } from "../../schema/errors/index.js";
import { EnumCodec, NumberCodec } from "../../schema/fields/scalars.js";
import { type ComponentInfo, FieldInfo, infoOfKind, type Packed } from "../../schema/info.js";
import { checkList } from "../client/definitions.js";

/** One number for each field, as its column holds it. It never changes. */
export type Command = readonly number[];

const MAX_FIELDS = 28;
/** How many presses of one field can wait for their ticks. */
const MAX_WAITING_PRESSES = 8;
const NO_REFERENCES = { isAlive: () => false };

export class Controls {
  readonly info: ComponentInfo;
  readonly defaults: Command;
  /** Places among the fields. */
  readonly presses: readonly number[];
  readonly #ranges: [least: number, most: number][];

  constructor(options: unknown) {
    checkOptions(options, "input", ["component", "ranges", "presses"]);
    const { component, ranges = [], presses = [] } = options;
    const info = infoOfKind("component", component);
    const odd = info.fields.find(({ codec }) => !codec.isSingle || codec.holdsEntities);
    if (odd !== undefined || info.fields.length > MAX_FIELDS) {
      const message = `an input has up to ${MAX_FIELDS} numbers, booleans and enums`;
      throw new EcsError("INVALID_ARGUMENT", `${message}, which ${odd?.path ?? info.name} is not`);
    }
    this.info = info;
    this.defaults = info.fields.map((field) => numberOf(field, field.initial));
    this.#ranges = info.fields.map(({ codec }) => {
      if (codec instanceof EnumCodec) return [0, codec.members.length - 1];
      return codec.kind === "bool" ? [0, 1] : [-Infinity, Infinity];
    });
    checkList(ranges, "ranges");
    for (const entry of ranges) this.#addRange(entry);
    checkList(presses, "presses");
    this.presses = [...new Set(presses.map((it) => this.#own(it, "presses").position))];
  }

  /** From what a user gave. Fields that are left out have their defaults. */
  commandOf(values: unknown): Command {
    const { info } = this;
    if (!isRecord(values))
      throw expected(`the input must be an object of ${info.name}'s fields`, values);
    const command = [...this.defaults];
    for (const [name, value] of Object.entries(values)) {
      const field = info.fields.find((it) => it.name === name);
      if (field === undefined) throw info.unknownField(name);
      if (value === undefined) continue;
      if (typeof value === "number" && !Number.isFinite(value))
        throw expected(`${field.path} must be finite`, value);
      const isRanged = typeof value === "number" && field.codec instanceof NumberCodec;
      const bounded = isRanged ? this.clamp(field.position, value) : value;
      if (!field.codec.accepts(bounded)) throw field.wrongValue(value);
      command[field.position] = numberOf(field, bounded);
      if (!Number.isFinite(command[field.position])) throw field.wrongValue(value);
    }
    return command;
  }

  clamp(position: number, value: number): number {
    const range = this.#ranges[position];
    return Math.min(Math.max(value, range[0]), range[1]);
  }

  bundleOf(command: Command): Packed {
    const values: Record<string, unknown> = {};
    for (const { name, codec, position } of this.info.fields)
      values[name] = codec.load(command as never, position, NO_REFERENCES);
    return this.info.pack(values);
  }

  hasPress(command: Command): boolean {
    return this.presses.some((at) => command[at] !== this.defaults[at]);
  }

  withoutPresses(command: Command): Command {
    if (!this.hasPress(command)) return command;
    return command.map((value, at) => (this.presses.includes(at) ? this.defaults[at] : value));
  }

  #own(given: unknown, option: string): FieldInfo {
    if (given instanceof FieldInfo && given.component.id === this.info.id) return given;
    throw expected(`${option} takes fields of ${this.info.name}`, given);
  }

  #addRange(entry: unknown): void {
    const rule = "ranges takes entries like [Input.x, -1, 1], for fields of numbers";
    if (!Array.isArray(entry) || entry.length !== 3) throw expected(rule, entry);
    const [field, least, most] = [this.#own(entry[0], "ranges"), entry[1], entry[2]];
    const { codec } = field;
    if (
      !(codec instanceof NumberCodec) ||
      !codec.accepts(least) ||
      !codec.accepts(most) ||
      !(least <= most)
    )
      throw expected(rule, entry);
    this.#ranges[field.position] = [numberOf(field, least), numberOf(field, most)];
  }
}

function numberOf({ codec }: FieldInfo, value: unknown): number {
  const cell = new codec.Column(1);
  codec.store(cell, 0, value);
  return cell[0];
}

/** Presses that have yet to get a tick. Each tick takes one of each field. */
export class Presses {
  readonly #waiting: number[][];

  constructor(private readonly controls: Controls) {
    this.#waiting = controls.presses.map(() => []);
  }

  add(command: Command): void {
    const { presses, defaults } = this.controls;
    presses.forEach((at, place) => {
      const waiting = this.#waiting[place];
      if (command[at] !== defaults[at] && waiting.length < MAX_WAITING_PRESSES)
        waiting.push(command[at]);
    });
  }

  /** The command, with the presses that have waited longest in place of its own. */
  into(command: Command): Command {
    const { presses, defaults } = this.controls;
    if (this.#waiting.every((it) => it.length === 0)) return this.controls.withoutPresses(command);
    const merged = [...command];
    presses.forEach((at, place) => {
      merged[at] = this.#waiting[place].shift() ?? defaults[at];
    });
    return merged;
  }
}
