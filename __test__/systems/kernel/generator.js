import { AWKWARD, Dice, FLOAT_FIELDS, fromSource, INTEGER_FIELDS } from "./harness.js";

export const uses = {
  third: 1 / 3,
  many: 16_777_217,
  enabled: true,
  clamp: (x, low, high) => (x >= low && x <= high ? x : x > high ? high : low),
  apply: (f, x) => f(x),
};

/** Marks a value that `precision: "f32"` rounds. */
const rounded = (source) => `«${source}»`;
const spell = (number) => (Object.is(number, -0) ? "(-0)" : `(${number})`);
const FIELDS = { integer: INTEGER_FIELDS, float: FLOAT_FIELDS, bool: ["bool"] };
const BITWISE = ["&", "|", "^", "<<", ">>", ">>>"];

/**
 * Writes a random kernel, and the function that V8 should agree with. Every expression is made for
 * a known type, "integer", "float" or "bool", so that it is known where single precision rounds.
 */
export function randomKernel(seed, precision) {
  const source = new Writer(seed, precision).kernel();
  const withRounding = (open) => fromSource(source.replaceAll("«", open).replaceAll("»", ")"));
  const kernel = withRounding("(");
  return { kernel, oracle: precision === "f32" ? withRounding("Math.fround(") : kernel };
}

class Writer {
  names = 0;
  /** What the code being written can see and do. */
  scope = { variables: [], helpers: [], accessors: ["a"], jumps: ["return;"] };

  constructor(seed, precision) {
    this.dice = new Dice(seed);
    this.mayFault = this.dice.below(5) === 0;
    this.exact = precision !== "f32";
  }

  kernel() {
    const size = this.dice.pick([1, 2, 4, 7]);
    const body = this.dice.below(12) === 0 ? this.crowd() : this.block(size, 3);
    return `(a, b, c, { dt, tick, entity, ${Object.keys(uses)} }) => ${body}`;
  }

  either(...writers) {
    return this.dice.pick(writers)();
  }

  within(additions, write) {
    const outer = this.scope;
    const lists = Object.entries(outer).map(([key, old]) => [
      key,
      old.concat(additions[key] ?? []),
    ]);
    this.scope = Object.fromEntries(lists);
    const source = write();
    this.scope = outer;
    return source;
  }

  name = (prefix) => `${prefix}${this.names++}`;
  anyType = () => this.dice.pick(["integer", "integer", "float", "float", "bool"]);
  numberType = () => this.dice.pick(["integer", "float"]);
  number = (depth) => this.value(this.numberType(), depth);
  anything = (depth) => this.value(this.anyType(), depth);

  field(type, accessors = this.scope.accessors) {
    return `${this.dice.pick(accessors)}.${this.dice.pick(FIELDS[type])}`;
  }

  /** A variable or a field. */
  place(type, { writable }) {
    const fits = (it) => it.type === type && !(writable && it.constant);
    const variables = this.scope.variables.filter(fits);
    if (variables.length > 0 && this.dice.below(5) < 3) return this.dice.pick(variables).name;
    return this.field(type, writable ? undefined : [...this.scope.accessors, "b"]);
  }

  constant(type) {
    const { dice } = this;
    if (type === "bool") return dice.pick(["true", "!1", "enabled", "(c !== null)", "(c == null)"]);
    const number = dice.below(2) ? dice.pick(AWKWARD) : dice.pick([0, 0, 1, 2, -1, 4, 0.5, 10]);
    if (Number.isInteger(number) === (type === "integer")) {
      return type === "integer" ? spell(number) : rounded(spell(number));
    }
    if (type === "integer") return dice.pick(["tick", "entity", "many", "3", "255"]);
    return rounded(dice.pick(["dt", "third", "Math.PI", "0.75"]));
  }

  value(type, depth) {
    const { dice } = this;
    if (depth <= 0 || dice.below(6) === 0) {
      return dice.below(4) === 0 ? this.constant(type) : this.place(type, { writable: false });
    }
    if (dice.below(4) > 0) return this[type](depth - 1);
    const same = () => this.value(type, depth - 1);
    const helpers = this.scope.helpers.filter((helper) => helper.type === type);
    return this.either(
      () => `(${this.test(depth - 1)} ? ${same()} : ${same()})`,
      () => `(${same()} ${dice.pick(["&&", "||"])} ${same()})`,
      () => `(${this.field(type, ["c?"])} ?? ${same()})`,
      () => `(${this.effect(depth - 1)}, ${same()})`,
      () => `([${same()}, ${same()}][${this.value("integer", 1)} & 3] ?? ${same()})`,
      () => `clamp(${same()}, ${same()}, ${same()})`,
      () => (helpers.length ? `${dice.pick(helpers).name}(${same()})` : same()),
      () => (helpers.length ? `apply(${dice.pick(helpers).name}, ${same()})` : same()),
    );
  }

  integer(depth) {
    const { dice } = this;
    const integer = () => this.value("integer", depth);
    const arithmetic = () => `(${integer()} ${dice.pick([..."++--**%"])} ${integer()})`;
    return this.either(
      arithmetic,
      arithmetic,
      () => `(${this.anything(depth)} ${dice.pick(BITWISE)} ${this.number(depth)})`,
      () => `(${integer()} ${dice.pick([...BITWISE, "%"])} ${dice.pick([0, 1, 5, 8, 31, 255])})`,
      () => dice.pick([`(-${integer()})`, `(~${this.number(depth)})`, `(+${this.bool(depth)})`]),
      () =>
        `Math.${dice.pick(["floor", "ceil", "trunc", "round", "sign", "clz32"])}(${this.number(depth)})`,
      () => `Math.${dice.pick(["min", "max", "imul", "abs"])}(${integer()}, ${integer()})`,
    );
  }

  float(depth) {
    const { dice } = this;
    const float = () => this.value("float", depth);
    const arithmetic = () => {
      const operands = [float(), this.number(depth)].map(rounded);
      if (dice.below(2)) operands.reverse();
      return rounded(operands.join(` ${dice.pick([..."++--**//%"])} `));
    };
    return this.either(
      arithmetic,
      arithmetic,
      arithmetic,
      () => `(${this.value("integer", depth)} / ${this.value("integer", depth)})`,
      () => rounded(dice.pick([`Math.sqrt(${rounded(float())})`, `${rounded(float())} ** 2`])),
      () =>
        dice.pick([`(-${float()})`, `Math.abs(${float()})`, `Math.fround(${this.number(depth)})`]),
      () => `Math.${dice.pick(["min", "max"])}(${float()}, ${this.number(depth)})`,
    );
  }

  bool(depth) {
    const { dice } = this;
    const comparison = dice.pick(["<", "<=", ">", ">=", "===", "!==", "==", "!="]);
    const check = dice.pick(["isNaN", "isFinite", "isInteger", "isSafeInteger"]);
    return this.either(
      () => `(${this.number(depth)} ${comparison} ${this.number(depth)})`,
      () => `(${this.number(depth)} ${comparison} ${this.constant(this.numberType())})`,
      () => `(${this.anything(depth)} ${comparison} ${this.anything(depth)})`,
      () => dice.pick([`(!${this.test(depth)})`, `Number.${check}(${this.anything(depth)})`]),
    );
  }

  /** Something of which only the truthiness is used. */
  test(depth) {
    return this.either(
      () => this.bool(depth),
      () => this.anything(depth),
      () => `(${this.anything(depth)} ${this.dice.pick(["&&", "||"])} ${this.anything(depth)})`,
    );
  }

  effect(depth) {
    const { dice } = this;
    const type = this.anyType();
    const target = (of = type) => this.place(of, { writable: true });
    // In single precision, a compound assignment to a float rounds where there is nowhere to mark.
    const counter = this.exact ? this.numberType() : "integer";
    const [left, right] = [target(), target()];
    return this.either(
      () => `${left} ${dice.pick(["=", "=", "=", "&&=", "||="])} ${this.value(type, depth)}`,
      () => `${this.field(this.numberType())} = ${this.number(depth)}`,
      () =>
        `${target(counter)} ${dice.pick([..."++-*%", ...BITWISE])}= ${this.value(counter, depth)}`,
      () =>
        dice.pick([
          `${target(counter)}++`,
          `--${target(counter)}`,
          `[${left}, ${right}] = [${right}, ${left}]`,
        ]),
    );
  }

  /** Ends by storing its variables, so that they are not dead code. */
  block(size, depth) {
    return this.within({}, () => {
      const inherited = this.scope.variables.length;
      const statements = Array.from({ length: size }, () => this.statement(depth));
      const stores = this.scope.variables.slice(inherited).map(({ name, type }) => {
        const field = this.field(type === "bool" ? type : this.dice.pick([type, "float"]));
        return `${field} = ${name};`;
      });
      return `{\n${[...statements, ...stores].join("\n")}\n}`;
    });
  }

  declaration(type = this.anyType()) {
    const variable = { name: this.name("v"), type, constant: this.dice.below(4) === 0 };
    const keyword = variable.constant ? "const" : this.dice.pick(["let", "let", "var"]);
    const source = `${keyword} ${variable.name} = ${this.value(type, 2)};`;
    this.scope.variables.push(variable);
    return source;
  }

  statement(depth) {
    const { dice } = this;
    const inner = () => this.block(1 + dice.below(3), depth - 1);
    if (this.mayFault && dice.below(6) === 0) {
      const unchecked = this.field("integer", ["c"]);
      return `if (b.u8 & ${1 << dice.below(4)}) ${unchecked} ${dice.pick(["=", "+="])} (a.u8++, b.i16);`;
    }
    if (depth === 0 || dice.below(2) === 0) {
      return this.either(
        () => `${this.effect(3)};`,
        () => `${this.effect(1)};`,
        () => this.declaration(),
        () => `if (${this.bool(1)}) ${dice.pick([...this.scope.jumps, `${this.effect(2)};`])}`,
      );
    }
    return this.either(
      () => `if (${this.test(2)}) ${inner()}`,
      () => `if (${this.test(1)}) ${inner()} else ${inner()}`,
      () => `if (c) ${this.within({ accessors: ["c"] }, inner)}`,
      () => this.loop(inner),
      () => this.loop(inner),
      () => this.cases(inner),
      () => this.helper(inner),
    );
  }

  loop(inner) {
    const [label, i] = [this.name("loop"), this.name("i")];
    const bound = this.either(
      () => 1 + this.dice.below(4),
      () => `(${this.number(1)} & 3)`,
    );
    const jumps = ["break;", "continue;", `break ${label};`, `continue ${label};`];
    const variables = [{ name: i, type: "integer", constant: true }];
    const body = this.within({ jumps, variables }, inner);
    return this.dice.pick([
      `${label}: for (let ${i} = 0; ${i} < ${bound}; ${i}++) ${body}`,
      `${label}: for (let ${i} = ${bound}; ${i} >= -1; ${i} -= 2) ${body}`,
      `${label}: for (let ${i} = 2147483646; ${i} <= 2147483646 + ${bound}; ${i}++) ${body}`,
      `let ${i} = 0; ${label}: while (${i}++ < ${bound}) ${body}`,
      `let ${i} = 0; ${label}: do ${body} while (++${i} < ${bound});`,
    ]);
  }

  cases(inner) {
    const labels = ["case 0", "case 1", `case ${this.number(1)}`];
    if (this.dice.below(3)) labels.splice(this.dice.below(4), 0, "default");
    const cases = labels.map((label) => {
      const body = this.within({ jumps: ["break;"] }, inner);
      return `${label}: ${body} ${this.dice.pick(["break;", ""])}`;
    });
    return `switch (${this.value("integer", 1)} % 3) {\n${cases.join("\n")}\n}`;
  }

  helper(inner) {
    const [name, parameter, type] = [this.name("f"), this.name("x"), this.anyType()];
    const source = this.within({ variables: [{ name: parameter, type }] }, () => {
      this.scope.jumps = [`return ${this.value(type, 1)};`];
      return `const ${name} = (${parameter}) => { ${inner()} return ${this.value(type, 2)}; };`;
    });
    this.scope.helpers.push({ name, type });
    return `${source} ${this.place(type, { writable: true })} = ${name}(${this.value(type, 1)});`;
  }

  /** Keeps more values alive than there are registers, across a call, a loop or both. */
  crowd() {
    const declarations = Array.from({ length: 40 }, () => this.declaration(this.numberType()));
    const call = `a.f64 = ${rounded(`${rounded("b.f64")} % ${rounded("b.f32")}`)};`;
    const loop = this.loop(() => this.block(2, 0));
    const middle = this.dice.pick([call, loop, call + loop]);
    const mixes = this.scope.variables.map(({ name }) => `a.i32 = (a.i32 * 31) ^ ${name};`);
    return `{\n${[...declarations, middle, ...mixes].join("\n")}\n}`;
  }
}
