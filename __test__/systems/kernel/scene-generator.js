// Random kernels over the world of scene.js.
import { Dice, fromSource } from "./harness.js";
import { GEARS, MOODS } from "./scene.js";

/** The oracle throws at an index out of range, where plain JavaScript would compute with undefined. */
const CHECKED = `
  const check = (list, at) => { if (!(Number.isInteger(at) && at >= 0 && at < list.length)) throw new RangeError(); };
  const get = (list, at) => (check(list, at), list[at]);
  const put = (list, at, value) => { check(list, at); list[at] = value; };`;

class Writer {
  #names = 0;
  numbers = ["x"];
  entities = ["who"];
  inLoop = false;

  constructor(seed, checked, searches) {
    this.searches = searches;
    this.dice = new Dice(seed);
    this.checked = checked;
  }

  /** Takes the first choices, which must not recurse, when `depth` has run out. */
  choose(depth, leaves, others = []) {
    return this.dice.pick(depth > 0 && this.dice.below(4) > 0 ? [...leaves, ...others] : leaves)();
  }

  index(depth, length) {
    if (this.dice.below(25) === 0) return this.number(depth - 1);
    return this.choose(
      depth,
      [() => this.dice.below(length)],
      [() => `(${this.number(depth - 1)} >>> 0) % ${length}`],
    );
  }

  get(depth, list, length) {
    const at = this.index(depth, length);
    return this.checked ? `get(${list}, ${at})` : `(+${list}[${at}])`;
  }

  put(depth, list, length, value) {
    const at = this.index(depth, length);
    return this.checked ? `put(${list}, ${at}, ${value});` : `${list}[${at}] = ${value};`;
  }

  /** Reads another entity's component, nearly always behind a test. */
  through(depth, component, read, otherwise) {
    const other = this.entity(depth - 1);
    const value = read(`ctx.${component}.at(e)`);
    const guarded =
      this.dice.below(20) === 0 ? value : `ctx.${component}.has(e) ? ${value} : ${otherwise}`;
    return `((e) => ${guarded})(${other})`;
  }

  /** A search of the indexes `flat` and `deep`, for a scene that has them. */
  search(method, depth) {
    const { dice } = this;
    const small = () => `(${this.number(depth - 1)} | 0) % 9`;
    const [index, point] = dice.pick([
      ["flat", 2],
      ["deep", 3],
    ]);
    const numbers = Array.from({ length: point }, small);
    if (method === "raycast") numbers.push(1, ...Array.from({ length: point - 1 }, small));
    const limited = [
      () => `, { limit: ${dice.below(4)}, except: ctx.entity }`,
      () => `, { limit: (${this.number(depth - 1)}) & 3, where: (it) => it % 3 !== 0 }`,
    ];
    const options = this.choose(0, [
      () => "",
      () => `, { except: ${this.entity(depth - 1)} }`,
      () => `, { where: (it) => it % 3 !== 0 || ctx.Stats.has(it) }`,
      ...(["within", "count"].includes(method) ? limited : []),
    ]);
    return `ctx.${index}.${method}(${numbers}, ${1 + dice.below(4)}${options})`;
  }

  /** Leaves the dice alone in a scene without indexes. */
  get searchesNow() {
    return this.searches && this.dice.below(5) === 0;
  }

  number(depth) {
    const { dice } = this;
    if (depth > 0 && this.searchesNow) {
      return dice.below(2)
        ? this.search("count", depth)
        : `(${this.search("raycast", depth)}?.distance ?? -1)`;
    }
    const plain = [
      "u.n",
      "u.small",
      "u.gear",
      "ctx.Rules.gravity",
      "ctx.tick",
      "ctx.random()",
      "u.bins.length",
    ];
    return this.choose(
      depth,
      [() => dice.pick(plain), () => dice.pick(this.numbers), () => `${dice.below(7)}`],
      [
        () =>
          `(${this.number(depth - 1)} ${dice.pick(["+", "-", "*", "^"])} ${this.number(depth - 1)})`,
        () => `(${this.test(depth - 1)} ? ${this.number(depth - 1)} : ${this.number(depth - 1)})`,
        () =>
          this.get(
            depth,
            ...dice.pick([
              ["u.trio", 3],
              ["u.bins", 5],
              ["ctx.primes", 5],
              ["ctx.curve", 3],
              ["ctx.Rules.odds", 3],
            ]),
          ),
        () => `(pack ? ${this.get(depth, "pack.slots", 4)} : 1)`,
        () =>
          this.through(
            depth,
            "Stats",
            (it) => `${it}.${dice.pick(["power", "rank", "doubled()"])}`,
            0,
          ),
        () =>
          this.through(
            depth,
            dice.pick(["Stats", "Burn"]),
            (it) => this.get(depth, `${it}.pair`, 2),
            2,
          ),
        () => this.through(depth, "Burn", (it) => `${it}.heat`, 3),
        () => `u.grow(${this.number(depth - 1)})`,
        () => `ctx.Ground.get(${this.number(depth - 1)}, ${this.number(depth - 1)})`,
        () => `ctx.math.${dice.pick(["sin", "cos", "atan", "tanh"])}(${this.number(depth - 1)})`,
        () => `ctx.math.${dice.pick(["atan2", "hypot"])}(x, ${this.number(depth - 1)})`,
        () => `ctx.byMood[${this.mood(depth - 1)}].speed`,
        () => `(ctx.primes[${this.number(depth - 1)}] ?? -1)`,
        () => `${this.weapon(depth)}.${dice.pick(["damage", "spread.length"])}`,
        () => `(${this.weapon(depth)}.bonus?.crit ?? 0)`,
        () => `(ctx.weapons[${this.number(depth - 1)}]?.spread[${this.index(depth, 3)}] ?? 9)`,
      ],
    );
  }

  weapon(depth) {
    return `ctx.weapons[(${this.number(depth - 1)} >>> 0) % 3]`;
  }

  mood(depth) {
    return this.choose(
      depth,
      [
        () => JSON.stringify(this.dice.pick(MOODS)),
        () => this.dice.pick(["u.mood", "mood", "ctx.Rules.mood"]),
      ],
      [
        () => `(${this.test(depth - 1)} ? ${this.mood(depth - 1)} : ${this.mood(depth - 1)})`,
        () => this.through(depth, "Stats", (it) => `${it}.mood`, '"calm"'),
        () => `${this.weapon(depth)}.mood`,
      ],
    );
  }

  entity(depth) {
    const { dice } = this;
    if (depth > 0 && this.searchesNow) return this.search("nearest", depth);
    return this.choose(
      depth,
      [
        () => dice.pick(["ctx.entity", "u.friend", "ctx.Rules.king"]),
        () => dice.pick(this.entities),
      ],
      [
        () => `(u.pals[${this.index(depth, 2)}] ?? null)`,
        () => `ctx.${dice.pick(["Owes", "ChildOf"])}.target(${this.living(depth - 1)})`,
        () => this.through(depth, "Stats", (it) => `${it}.boss`, null),
      ],
    );
  }

  living(depth) {
    const entity = this.entity(depth);
    return this.dice.below(20) === 0 ? entity : `(${entity} ?? ctx.entity)`;
  }

  test(depth) {
    const { dice } = this;
    return this.choose(depth, [
      () => "u.flag",
      () => `${this.weapon(depth)}.pierces`,
      () => `ctx.random() < 0.${1 + dice.below(8)}`,
      () => `${this.number(depth - 1)} < ${this.number(depth - 1)}`,
      () => `${this.mood(depth - 1)} ${dice.pick(["===", "!=="])} ${this.mood(depth - 1)}`,
      () =>
        `${this.entity(depth - 1)} ${dice.pick(["===", "!=="])} ${dice.pick(["null", "u.friend"])}`,
      () =>
        `ctx.${dice.pick(["isAlive", "Stats.has", "Burn.has", "Marked.has"])}(${this.entity(depth - 1)})`,
      () => `ctx.Owes.has(${this.entity(depth - 1)}, ${this.entity(depth - 1)})`,
    ]);
  }

  effect() {
    const [number, living, entity] = [
      () => this.number(2),
      () => this.living(1),
      () => this.entity(1),
    ];
    return this.choose(0, [
      () =>
        `if (ctx.random() < 0.1) ctx.${this.dice.pick(["despawn", "disable", "enable"])}(${living()});`,
      () => `ctx.${this.dice.pick(["Stats", "Burn", "Marked", "Owes"])}.remove(${entity()});`,
      () => `ctx.Marked.add(${living()});`,
      () =>
        `ctx.Burn.add(${living()}, { heat: ${this.test(1)} ? (${number()}) & 255 : undefined });`,
      () =>
        `ctx.Stats.add(${living()}, { mood: ${this.mood(1)}, pair: [(${number()}) << 24 >> 24, 1], boss: ${entity()} });`,
      () => `ctx.Owes.add(${living()}, ${living()}, { gold: (${number()}) | 0 });`,
      () => `ctx.Owes.remove(${entity()}, ${entity()});`,
      () => `ctx.Shout.emit({ by: ${entity()}, volume: ${number()}, mood: ${this.mood(1)} });`,
      () => "ctx.Ping.emit();",
      () => `ctx.${this.dice.pick(["hurt", "cool", "bump"])}(${entity()}, ${number()});`,
      () => `ctx.${this.dice.pick(["hurt", "bump"])}(${entity()}, ${number()} * 9000);`,
      () => `ctx.heaviest(${number()});`,
      () =>
        `ctx.drops[(${number()} >>> 0) % 3].spawn({ Stats: { power: x } }, { parent: ${entity()} });`,
      () =>
        `ctx.Spark.spawn({ Stats: { rank: (${number()}) >>> 0 }, Burn: { pair: [x, ${number()}] } });`,
    ]);
  }

  loop(depth, head, list) {
    const name = `v${this.#names++}`;
    const wasInLoop = this.inLoop;
    this.inLoop = true;
    list.push(name);
    const body = this.block(depth - 1);
    list.pop();
    this.inLoop = wasInLoop;
    return `for (${head(name)}) ${body}`;
  }

  statement(depth) {
    const { dice } = this;
    if (depth > 0 && this.searchesNow) {
      const found = this.search("within", 1);
      return this.loop(depth, (it) => `const ${it} of ${found}`, this.entities);
    }
    return this.choose(
      depth,
      [
        () => `${dice.pick(["u.n", "u.small", "x"])} ${dice.pick(["=", "+="])} ${this.number(3)};`,
        () => `${dice.pick(["u.mood", "mood"])} = ${this.mood(2)};`,
        () =>
          `u.gear = ${dice.below(12) === 0 ? "ctx.random() < 0.9 ? 5 : 4" : `${this.test(1)} ? ${dice.pick(GEARS)} : u.gear`};`,
        () => `${dice.pick(["u.friend", "who"])} = ${this.entity(2)};`,
        () =>
          this.put(
            2,
            ...dice.pick([
              ["u.trio", 3],
              ["u.bins", 5],
            ]),
            "x",
          ),
        () => this.put(2, "u.pals", 2, "who"),
        () => `if (pack) ${this.put(2, "pack.slots", 4, "x")}`,
        () => `u.trio = [u.trio[1], ${this.number(2)}, u.trio[0]];`,
        () => this.effect(),
        () => this.effect(),
        () => this.effect(),
        () => this.effect(),
        () =>
          `if (${this.test(2)}) ${dice.pick(this.inLoop ? ["break", "continue", "return"] : ["return"])};`,
      ],
      [
        () => `if (${this.test(2)}) ${this.block(depth - 1)} else ${this.block(depth - 1)}`,
        () => `if (${this.test(2)}) ${this.block(depth - 1)}`,
        () =>
          `switch (${this.mood(1)}) { case "wary": ${this.block(depth - 1)} case "wild": ${this.block(depth - 1)} break; default: ${this.block(depth - 1)} }`,
        () =>
          this.loop(depth, (it) => `let ${it} = 0; ${it} < (u.small & 3); ${it}++`, this.numbers),
        () =>
          this.loop(
            depth,
            (it) => `const ${it} of ${dice.pick(["u.trio", "ctx.curve", "[x, 2]"])}`,
            this.numbers,
          ),
        () => this.loop(depth, (it) => `const ${it} of u.pals`, this.entities),
        () => {
          const weapon = this.weapon(1);
          return this.loop(depth, (it) => `const ${it} of ${weapon}.spread`, this.numbers);
        },
      ],
    );
  }

  block(depth, least = 1) {
    const statements = Array.from({ length: least + this.dice.below(3) }, () =>
      this.statement(depth),
    );
    return `{\n${statements.join("\n")}\n}`;
  }
}

export function randomSceneKernel(seed, searches = false) {
  const [kernel, oracle] = [false, true].map((checked) =>
    fromSource(`(u, pack, ctx) => { ${checked ? CHECKED : ""}
      let x = u.n, who = u.friend, mood = u.mood;
      ${new Writer(seed, checked, searches).block(2, 3)}
      u.n += x;
    }`),
  );
  return { kernel, oracle };
}
