// Checks a replicator's options.

import { isFloat } from "../../model/blend.js";
import { checkOptions, EcsError, expected, isRecord } from "../../schema/errors/index.js";
import type { Codec } from "../../schema/fields/codec.js";
import { EnumCodec, NumberCodec } from "../../schema/fields/scalars.js";
import { ListCodec } from "../../schema/fields/sequences.js";
import { typeTextOf } from "../../schema/fields/type-text.js";
import { type ComponentInfo, EventField, FieldInfo } from "../../schema/info.js";
import { CHILD_OF, ChildOf } from "../../schema/relations.js";
import { type SpatialInfo, spatialInfoOf } from "../../schema/spatial.js";
import {
  byName,
  checkList,
  type Definitions,
  isEntry,
  replicableInfo,
} from "../client/definitions.js";
import { WireField, wireTypeOf } from "../client/fields.js";
import { MAX_STEP, MIN_STEP, writeManifest } from "../client/manifest.js";
import { Controls } from "../inputs/controls.js";

export interface Listed {
  readonly info: ComponentInfo;
  readonly to: "view" | "all" | "owner" | "sameAs" | "seeing";
  /** The field of an event that `to` names, and that of a component. */
  readonly ownKey?: FieldInfo;
  readonly key?: FieldInfo;
}

export interface Config {
  readonly listed: readonly Listed[];
  readonly owner: FieldInfo | "ancestors" | undefined;
  readonly mask: FieldInfo | undefined;
  readonly interest: SpatialInfo | undefined;
  /** By the fields' ids, which twins share. */
  readonly steps: ReadonlyMap<number, number>;
  readonly manifest: number[];
  readonly controls: Controls | undefined;
  /** As `listed` has them, and not their twins. */
  readonly predicted: ReadonlySet<ComponentInfo>;
}

function field(value: unknown, rule: string, accepts: (field: FieldInfo) => boolean): FieldInfo {
  const inner = value instanceof EventField ? value.field : value;
  if (inner instanceof FieldInfo && accepts(inner)) return inner;
  throw expected(rule, value);
}

const isKey = (it: FieldInfo) => it.component.kind === "component" && it.codec.isSingle;

/** Fields of one sort have equal numbers for equal values. */
const sortOf = (codec: Codec) => (codec instanceof NumberCodec ? "number" : typeTextOf(codec));

function toTeam(info: ComponentInfo, pair: unknown): Listed {
  const rule = `sameAs takes a number, boolean, enum or ref of ${info.name} and of a component, as in [Chat.team, Player.team]`;
  if (!Array.isArray(pair) || pair.length !== 2) throw expected(rule, pair);
  const ownKey = field(pair[0], rule, (it) => it.component.id === info.id && it.codec.isSingle);
  const key = field(pair[1], rule, isKey);
  if (sortOf(ownKey.codec) === sortOf(key.codec)) return { info, to: "sameAs", ownKey, key };
  const message = `sameAs cannot compare ${ownKey.path} with ${key.path}: give them one type`;
  throw new EcsError("INVALID_ARGUMENT", message);
}

function ownerOf(owner: unknown): Config["owner"] {
  if (owner === undefined || owner === ChildOf) return owner && "ancestors";
  const rule = "owner takes a component's t.ref() field, or ChildOf";
  return field(owner, rule, (it) => isKey(it) && it.codec.kind === "ref");
}

function maskOf(mask: unknown): Config["mask"] {
  const isInteger = (it: FieldInfo) => it.codec instanceof NumberCodec && !isFloat(it.codec);
  const rule = "mask takes a component's integer field";
  return mask === undefined ? mask : field(mask, rule, (it) => isKey(it) && isInteger(it));
}

function addressed(info: ComponentInfo, to: unknown): Listed {
  if (to === "all" || (to === undefined && !info.isCarried)) return { info, to: "all" };
  const [name, value] = isRecord(to) && Object.keys(to).length === 1 ? Object.entries(to)[0] : [];
  if (info.storage === "singleton") throw expected(`to of ${info.name} must be "all"`, to);
  if (info.kind === "event") {
    if (name === "sameAs") return toTeam(info, value);
    if (name !== "owner" && name !== "seeing") {
      const forms = '"all", { owner: field }, { seeing: field } or { sameAs: [field, field] }';
      throw expected(`to of ${info.name} must be ${forms}`, to);
    }
    const rule = `${name} takes a t.ref() field of ${info.name}`;
    const isOwnRef = (it: FieldInfo) => it.component.id === info.id && it.codec.kind === "ref";
    return { info, to: name, ownKey: field(value, rule, isOwnRef) };
  }
  if (to === undefined || to === "owner") return { info, to: to ?? "view" };
  if (name !== "sameAs") {
    throw expected(`to of ${info.name} must be "owner", "all" or { sameAs: field }`, to);
  }
  const rule = "sameAs takes a component's number, boolean, enum or ref";
  return { info, to: name, key: field(value, rule, isKey) };
}

function listedOf(entry: unknown): Listed {
  if (!isEntry(entry)) return addressed(replicableInfo(entry), undefined);
  checkOptions(entry, "an entry of components", ["component", "to"]);
  const info = replicableInfo(entry);
  // A mistake that left `to` undefined would otherwise make it public.
  if ("to" in entry && entry.to === undefined)
    throw expected(`to of ${info.name} must name its peers, or be left out`, undefined);
  return addressed(info, entry.to);
}

function stepsOf(quantize: unknown, listed: Definitions): Config["steps"] {
  checkList(quantize, "quantize");
  const steps = new Map<number, number>();
  for (const entry of quantize) {
    if (!Array.isArray(entry))
      throw expected("quantize takes entries like [Position.x, 0.01]", entry);
    const rule = "quantize takes float fields, such as Position.x";
    const [quantised, step] = [field(entry[0], rule, (it) => isFloat(it.codec)), entry[1]];
    const { component, path } = quantised;
    if (listed.get(component.name)?.id !== component.id) {
      const message = `quantize names ${path}, but ${component.name} is not in components: add it`;
      throw new EcsError("INVALID_ARGUMENT", message);
    }
    if (typeof step !== "number" || !(step >= MIN_STEP && step <= MAX_STEP))
      throw expected(`${path} needs a step from ${MIN_STEP} to ${MAX_STEP}`, step);
    steps.set(quantised.id, step);
  }
  return steps;
}

function predictedOf(
  predict: unknown,
  { listed, owner, steps, controls }: Omit<Config, "predicted">,
) {
  checkList(predict, "predict");
  const refuse = (message: string) => new EcsError("INVALID_ARGUMENT", message);
  const listedAs = ({ id }: ComponentInfo) => listed.find((it) => it.info.id === id)?.info;
  const infos = new Set(predict.map(replicableInfo).map((it) => listedAs(it) ?? it));
  for (const info of infos) {
    if (info.kind !== "component" && info.kind !== "tag")
      throw expected("predict takes components and tags", info.definition);
    if (!listedAs(info))
      throw refuse(`predict names ${info.name}, which is not in components: add it`);
    const list = info.fields.find(
      (it) => steps.has(it.id) && new WireField(wireTypeOf(it.codec), 0, it).words === 0,
    );
    if (list)
      throw refuse(
        `${list.path} is predicted and too long to be quantised as well: leave it out of quantize`,
      );
  }
  if (infos.size === 0) return infos;
  if (controls === undefined) throw refuse("predict needs an input: give one");
  const owning = owner === "ancestors" ? CHILD_OF : owner?.component;
  if (owning !== undefined && !listedAs(owning))
    throw refuse(`a client that predicts must know what it owns: add ${owning.name} to components`);
  return infos;
}

const OPTIONS = ["components", "owner", "mask", "quantize", "interest", "input", "predict"];

export function configOf(options: unknown, call = "new Replicator"): Config {
  checkOptions(options, call, OPTIONS);
  const { components, owner, mask, quantize = [], interest, input, predict = [] } = options;
  checkList(components, "components");
  // A misspelt field would otherwise turn the fog off.
  if ("mask" in options && mask === undefined)
    throw expected("mask takes a component's integer field, or must be left out", mask);
  const listed = Array.from(components, listedOf);
  const infos = listed.map(({ info }) => info);
  const steps = stepsOf(quantize, byName(infos));
  const config = {
    listed,
    owner: ownerOf(owner),
    mask: maskOf(mask),
    interest: interest === undefined ? undefined : spatialInfoOf(interest),
    steps,
    manifest: writeManifest(infos, steps),
    controls: input === undefined ? undefined : new Controls(input),
  };
  return { ...config, predicted: predictedOf(predict, config) };
}

export function formatsOf({ fields }: ComponentInfo, steps: Config["steps"]) {
  return fields.map((field) => {
    const { codec } = field;
    const element = codec instanceof ListCodec ? codec.element : codec;
    const members = element instanceof EnumCodec ? element.members.length : undefined;
    const textWidth = element !== codec && !element.isSingle ? element.width : undefined;
    return { step: steps.get(field.id), members, textWidth };
  });
}
