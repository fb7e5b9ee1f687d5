import { addon } from "../../host/addon.js";
import type { Difference } from "../../schema/api/timeline.js";
import { show } from "../../schema/errors/index.js";
import { EnumCodec } from "../../schema/fields/scalars.js";
import { codecOfText } from "../../schema/fields/type-text.js";
import { EVERYTHING_LIVES } from "../../schema/fields/types.js";
import { bytesOf, damaged } from "./bytes.js";
import { readLine } from "./object-text.js";

function decoded(
  saved: { typeText: string; bytes: number[]; object: string } | undefined,
): unknown {
  if (saved === undefined) return undefined;
  const bytes = new Uint8Array(saved.bytes);
  if (saved.typeText === "") return readLine(saved.object);
  const codec = codecOfText(saved.typeText, bytes.length);
  if (codec === undefined) throw damaged("a type that cannot be");
  const column = new codec.Column(bytes.buffer, 0, codec.cells);
  const isNoMember = codec instanceof EnumCodec && column[0] >= codec.members.length;
  return isNoMember ? column[0] : codec.load(column, 0, EVERYTHING_LIVES);
}

const shown = (value: unknown) => (Object.is(value, -0) ? "-0" : show(value));

function messageOf({
  kind,
  entity,
  component,
  target,
  field,
  system,
  a,
  b,
}: Omit<Difference, "message">) {
  const only = `only in the ${a ? "first" : "second"} snapshot`;
  const values = `is ${shown(a)} in the first snapshot and ${shown(b)} in the second`;
  const what = `${component}${target ? `(${target})` : ""}${field ? `.${field}` : ""}`;
  const whose = entity === undefined ? what : `${what} of entity ${entity}`;
  return {
    entity: `entity ${entity} is alive ${only}`,
    component: `${whose} is ${only}`,
    value: Object(a) === a ? `${whose} differs` : `${whose} ${values}`,
    definition: `${what} is defined differently in the two snapshots`,
    tick: `the tick ${values}`,
    seed: `the seed ${values}`,
    random: `the number of calls of world.random() in this tick ${values}`,
    allocator: "the next spawns would get different handles",
    order: `${component ? `the rows of ${component}` : `entity ${entity} and others`} stand in a different order`,
    pending: `what waits of ${component} for the system ${system} differs`,
    commands: "the commands that the world has given itself differ",
  }[kind];
}

/** The first thing in which two snapshots differ, or `null`. Entities come first, by index. */
export function diff(a: Uint8Array | ArrayBuffer, b: Uint8Array | ArrayBuffer): Difference | null {
  const [first, second] = [bytesOf(a, "a snapshot"), bytesOf(b, "a snapshot")];
  const found = addon.diffSnapshots(first, second);
  if (found === null) return null;
  const values = (found.a ?? found.b) && { a: decoded(found.a), b: decoded(found.b) };
  const difference = { ...found, ...values } as Omit<Difference, "message">;
  return { ...difference, message: messageOf(difference) };
}
