// The running core, and what it asks of its host beside N-API. The other side is `src/host/wasm.rs`.
import { Heap } from "./heap.js";

type Callback = (first: number, second: number, third?: number) => number;

interface Exports {
  readonly __indirect_function_table: WebAssembly.Table;
  readonly __stack_pointer: WebAssembly.Global;
  colonnade_start(): void;
  colonnade_resume(work: number): void;
  colonnade_allocate(bytes: number): number;
  colonnade_free(address: number, bytes: number): void;
  napi_register_wasm_v1(env: number, exports: number): number;
}

/** Thrown through the core when it has run out of memory. */
const UNWINDING = new Error("[OUT_OF_MEMORY] the system refused memory");

export class Instance {
  readonly heap: Heap;
  exports!: Exports;
  #stackTop = 0;
  #panic: string | undefined;
  /** Places in the table that kernels have had. */
  readonly #vacant: number[] = [];

  constructor(pages: number) {
    this.heap = new Heap(pages);
  }

  start(
    module: WebAssembly.Module,
    napi: WebAssembly.ModuleImports,
    willWrite: (address: number) => void,
  ): void {
    const env = { ...napi, memory: this.heap.memory };
    const host = { ...this.#imports(), will_write: willWrite };
    const { exports } = new WebAssembly.Instance(module, { env, napi, host });
    this.exports = exports as unknown as Exports;
    this.#stackTop = this.exports.__stack_pointer.value;
    this.exports.colonnade_start();
    // What a native library would run as it loads.
    for (const [name, register] of Object.entries(exports))
      if (name.startsWith("__napi_register__")) (register as () => void)();
  }

  callback(pointer: number): Callback {
    return this.exports.__indirect_function_table.get(pointer);
  }

  allocate(bytes: number): number {
    const address = bytes < 2 ** 31 ? this.exports.colonnade_allocate(bytes) : 0;
    if (address !== 0) return address;
    throw new Error(`[OUT_OF_MEMORY] the system refused ${bytes} bytes of memory`);
  }

  /** For what has been thrown through all of the core's frames. Gives what to throw on. */
  recover(thrown: unknown): unknown {
    const panic = this.#panic;
    this.exports.__stack_pointer.value = this.#stackTop;
    this.#panic = undefined;
    return panic === undefined ? thrown : new Error(panic, { cause: thrown });
  }

  #imports() {
    return {
      now: () => performance.now(),
      throw() {
        throw UNWINDING;
      },
      attempt: (work: number) => {
        try {
          this.exports.colonnade_resume(work);
        } catch (thrown) {
          if (thrown !== UNWINDING) throw thrown;
        }
      },
      attempt_deep: (work: number) => {
        const pointer = this.exports.__stack_pointer;
        const before = pointer.value;
        try {
          this.exports.colonnade_resume(work);
        } catch (thrown) {
          if (thrown === UNWINDING || this.#panic !== undefined) throw thrown;
          pointer.value = before;
        }
      },
      panicked: (address: number, length: number) => {
        this.#panic = this.heap.text(address, length);
      },
      install: (address: number, length: number) => this.#install(address, length),
      uninstall: (place: number) => {
        this.exports.__indirect_function_table.set(place, null);
        this.#vacant.push(place);
      },
    };
  }

  #install(address: number, length: number): number {
    const table = this.exports.__indirect_function_table;
    const bytes = this.heap.bytes(address, length).slice();
    if (!WebAssembly.validate(bytes)) return 0;
    const module = new WebAssembly.Module(bytes);
    const { exports } = new WebAssembly.Instance(module, {
      env: { memory: this.heap.memory, table },
    });
    const place = this.#vacant.pop() ?? table.grow(1);
    table.set(place, exports.kernel);
    return place;
  }
}
