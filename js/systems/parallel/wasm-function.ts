// The contract is at `ParallelBody`. A tile in the module's memory:
//
// | first field × rows | second field × rows | … |   each on a multiple of 16
import { calling } from "../../schema/errors/check.js";
import { EcsError, isRecord, show } from "../../schema/errors/index.js";
import type { NumberArray } from "../../schema/fields/codec.js";
import type { Recipe, RowFunction } from "./recipe.js";

type Memory = WebAssembly.Memory;
type Exported = (...parameters: number[]) => number;

const PAGE = 65_536;
const ALIGNMENT = 16;
/** Fits a processor's second-level cache. */
const TILE_BYTES = 128 * 1024;
/** Of the widest element. Narrower columns leave the rest of their room unused. */
const CELL_BYTES = 8;

const aligned = (bytes: number) => Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;

/** AssemblyScript's failed assertions and bounds checks end here. */
function abort(_message: number, _file: number, line: number, column: number): never {
  throw new Error(`the module aborted at line ${line}, column ${column}`);
}

function instantiate(module: object, name: string, owner: string) {
  const invalid = (fault: string) =>
    new EcsError("INVALID_DEFINITION", `the WebAssembly module of ${owner} ${fault}`);
  const wanted = WebAssembly.Module.imports(module).map((it) => `${it.module}.${it.name}`);
  const foreign = wanted.find((it) => it !== "env.abort");
  if (foreign !== undefined) throw invalid(`imports ${foreign}, but is given only env.abort`);
  const start = () => new WebAssembly.Instance(module, { env: { abort } }).exports;
  const who = `starting the WebAssembly module of ${owner}`;
  const exports = calling("INVALID_DEFINITION", who, start);
  const { memory, reserve, [name]: body } = exports;
  if (!(memory instanceof WebAssembly.Memory)) throw invalid('must export its memory as "memory"');
  if (typeof body !== "function") throw invalid(`exports no function ${show(name)}`);
  return { memory, body: body as Exported, reserve: reserve as Exported | undefined, invalid };
}

/** Gives the address of room for a tile, which is never 0. */
function allocateTile(memory: Memory, reserve: Exported | undefined, bytes: number): number {
  const size = bytes + ALIGNMENT;
  const start = reserve ? reserve(size) >>> 0 : memory.grow(Math.ceil(size / PAGE)) * PAGE;
  if ((reserve && start === 0) || start + size > memory.buffer.byteLength)
    throw new RangeError(`reserve(${size}) gave ${start}, which is no room in its memory`);
  return aligned(start + 1);
}

export function wasmFunction(recipe: Recipe, module: object, owner: string): RowFunction {
  const { memory, body, reserve, invalid } = instantiate(module, recipe.export, owner);
  const fields = recipe.parameters.flatMap(({ fields, writable }, parameter) =>
    fields.map((field) => ({ ...field, writable, parameter, offset: 0 })),
  );
  const rowBytes = fields.reduce((sum, { cells }) => sum + cells * CELL_BYTES, CELL_BYTES);
  const tileRows = Math.max(1, Math.floor(TILE_BYTES / rowBytes));
  let tileBytes = 0;
  for (const field of fields) {
    field.offset = tileBytes;
    tileBytes += aligned(field.cells * CELL_BYTES * tileRows);
  }

  const numbersOf = (uses: object) =>
    Object.values(uses)
      .flatMap((it) => (isRecord(it) ? Object.values(it) : it))
      .map(Number);
  const most = fields.length + 3 + numbersOf(recipe.uses).length;
  if (body.length <= fields.length || body.length > most) {
    const paths = fields.map(
      ({ name, parameter }) => `${recipe.parameters[parameter].name}.${name}`,
    );
    const given = `${fields.length} addresses (${paths.join(", ")}), then count, dt, tick and each number in uses`;
    throw invalid(`has ${body.length} parameters in ${show(recipe.export)}, which gets ${given}`);
  }
  const rule = reserve ? "give room for a tile" : "export reserve, or have a memory that can grow";
  const who = `the WebAssembly module of ${owner} must ${rule}. Making room`;
  const base = calling("INVALID_DEFINITION", who, () => allocateTile(memory, reserve, tileBytes));

  return ({ columns }, start, end, { dt, tick, ...singletons }) => {
    const numbers = numbersOf({ ...recipe.uses, ...singletons });
    const copies = fields.map(({ name, cells, parameter, writable, offset }) => {
      const column =
        cells > 0 ? (columns[parameter]?.[name] as NumberArray | undefined) : undefined;
      return (
        column && { column, width: cells * column.BYTES_PER_ELEMENT, writable, at: base + offset }
      );
    });
    const addresses = copies.map((copy) => copy?.at ?? 0);
    const present = copies.filter((copy) => copy !== undefined);
    for (let row = start; row < end; row += tileRows) {
      const count = Math.min(tileRows, end - row);
      const stored = present.map(
        ({ column, width }) =>
          new Uint8Array(column.buffer, column.byteOffset + row * width, count * width),
      );
      const tile = new Uint8Array(memory.buffer);
      for (const [place, { at }] of present.entries()) tile.set(stored[place], at);
      body(...addresses, count, dt, tick, ...numbers);
      // The call may have grown the memory, which replaces its buffer.
      const { buffer } = memory;
      for (const [place, { at, writable }] of present.entries())
        if (writable) stored[place].set(new Uint8Array(buffer, at, stored[place].length));
    }
  };
}
