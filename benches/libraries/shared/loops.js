// Turns a pass, written once for one entity, into the loop that a user of each kind of storage
// would write by hand. Every library then does the same arithmetic, and every system has code of
// its own, as in a real program: a loop shared among systems would go megamorphic.

export const TICK_RATE = 60;

let compiled = 0;

/** Evaluates a function's source with `scope` as its constants. */
export function compile(source, scope = {}) {
  // V8 shares type feedback between evaluations of equal text.
  const unique = `"use strict"; return ${source} // ${compiled++}`;
  return new Function(...Object.keys(scope), unique)(...Object.values(scope));
}

/** The expression that folds a value into a digest, which depends on the values' order. */
export const digestStep = (digest, value) => `(Math.imul(${digest}, 31) + ${value}) | 0`;

function parse({ query, uses, row }) {
  const [, parameters, body] = /\(([^)]*)\)\s*\{([\s\S]*)\}$/.exec(row.toString());
  const aliases = parameters.split(",").map((parameter) => parameter.trim());
  const terms = Object.keys(query).map((name, i) => ({ name, alias: aliases[i] }));
  const access = new RegExp(`\\b(${terms.map(({ alias }) => alias).join("|")})\\.(\\w+)`, "g");
  const nameOf = (wanted) => terms.find(({ alias }) => alias === wanted).name;
  const columns = new Map();
  for (const [, alias, field] of body.matchAll(access)) {
    columns.set(`${alias}_${field}`, { alias, name: nameOf(alias), field });
  }
  const constants = Object.entries({ dt: 1 / TICK_RATE, ...uses })
    .map(([name, value]) => `const ${name} = ${value};`)
    .join("\n");
  return { parameters, body, terms, access, columns, constants };
}

/** How storage that holds doubles keeps a value as its declared type would. */
const NARROW = { f32: (value) => `Math.fround(${value})`, i32: (value) => `(${value}) | 0` };

function narrowStores({ body, columns }, schema) {
  return body.replace(/(\w+)\.(\w+) ([-+*/]?)= ([^;]+);/g, (_, alias, field, operator, value) => {
    const place = `${alias}.${field}`;
    const narrow = NARROW[schema[columns.get(`${alias}_${field}`).name][field]];
    return `${place} = ${narrow(operator ? `${place} ${operator} (${value})` : value)};`;
  });
}

/** The pass's own function, for libraries that call one for each entity. */
export function rowFunction(pass) {
  const { parameters, body } = parse(pass);
  return compile(`function (${parameters}) {${body}}`);
}

/**
 * A loop over the packed columns of one table. `signature(aliases)` is its parameter list,
 * `column({ alias, name, field })` the expression for a column, and `count` that for the rows.
 * It starts at the row `from`.
 */
export function tableLoop(pass, { signature, column, count, scope, from = 0 }) {
  const { body, terms, access, columns, constants } = parse(pass);
  const locals = [...columns].map(([local, place]) => `const ${local} = ${column(place)};`);
  const source = `function (${signature(terms.map(({ alias }) => alias))}) {
    ${constants}
    ${locals.join("\n")}
    for (let i = ${from}, n = ${count}; i < n; i++) {${body.replace(access, "$1_$2[i]")}}
  }`;
  return compile(source, scope);
}

/**
 * A loop over a list of entities, whose ids index world-wide columns: `stores[name][field]`.
 * Give `narrowTo`, the schema, if the columns are plain arrays, and `scope` for what else the pass names.
 */
export function indexedLoop(pass, stores, { id = "entities[i]", narrowTo, scope: extras } = {}) {
  const parsed = parse(pass);
  const body = narrowTo ? narrowStores(parsed, narrowTo) : parsed.body;
  const scope = [...parsed.columns].map(([local, { name, field }]) => [local, stores[name][field]]);
  const source = `function (entities) {
    ${parsed.constants}
    for (let i = 0, n = entities.length; i < n; i++) {
      const id = ${id};${body.replace(parsed.access, "$1_$2[id]")}
    }
  }`;
  return compile(source, { ...Object.fromEntries(scope), ...extras });
}

/** A loop over a list of entities that are objects, with a property for each component. */
export function objectLoop(pass, schema) {
  const parsed = parse(pass);
  const locals = parsed.terms.map(({ name, alias }) => `const ${alias} = entities[i].${name};`);
  return compile(`function (entities) {
    ${parsed.constants}
    for (let i = 0, n = entities.length; i < n; i++) {
      ${locals.join("\n")}${narrowStores(parsed, schema)}
    }
  }`);
}
