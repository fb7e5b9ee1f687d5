// What all kinds of definition share.
//
// A definition's numbers follow its name and shape. One that is made again is the first itself,
// unless either has functions, which may close over one room's things. Then it is a _twin_: another
// object under the same numbers. So code compares definitions by `id` or `first`, never by
// identity.
import {
  checkName,
  checkOptions,
  EcsError,
  expected,
  INSPECT,
  isDictionary,
  LABEL,
  printLabel,
  refuseAsync,
  show,
} from "./errors/index.js";
import { type FieldTypeInfo, t, typeInfoOf } from "./fields/types.js";
import { type ComponentInfo, EventField, INFO, type Kind, type Traits } from "./info.js";
import { SPELLING, Spelling } from "./spellings.js";
import { infoFor } from "./twins.js";

const MAX_FIELDS = 256;
const OWN_PREFIX = "colonnade:";

const isFunction = (value: unknown) => typeof value === "function";
const oneOf = (...allowed: unknown[]) => ({
  wants: allowed.map(show).join(" or "),
  accepts: (value: unknown) => allowed.includes(value),
});
const A_FUNCTION = { wants: "a function", accepts: isFunction };
const CHECKED_LATER = { wants: "", accepts: () => true };
const OPTIONS = {
  storage: oneOf("table", "sparse"),
  transient: oneOf(true, false),
  exclusive: oneOf(true, false),
  acyclic: oneOf(true, false),
  onTargetDespawn: oneOf("clear", "despawn", "orphan"),
  reset: A_FUNCTION,
  save: A_FUNCTION,
  load: A_FUNCTION,
  migrate: A_FUNCTION,
  version: {
    wants: "a whole number from 0 on",
    accepts: (value: unknown) => typeof value === "number" && value === value >>> 0,
  },
  methods: {
    wants: "an object of functions",
    accepts: (value: unknown) => isDictionary(value) && Object.values(value).every(isFunction),
  },
  fields: CHECKED_LATER,
  width: CHECKED_LATER,
  height: CHECKED_LATER,
  outside: CHECKED_LATER,
};

export function traitsOf(owner: string, options: unknown, own: (keyof typeof OPTIONS)[]): Traits {
  const known = [...own, "version", "migrate"] as const;
  checkOptions(options, owner, known);
  for (const key of known) {
    const value = options[key];
    if (value === undefined || OPTIONS[key].accepts(value)) continue;
    throw expected(`${key} of ${owner} must be ${OPTIONS[key].wants}`, value, "INVALID_DEFINITION");
  }
  if (options.transient && options.storage === "table")
    throw new EcsError("INVALID_DEFINITION", `${owner} is transient, so its storage is sparse`);
  if (options.migrate !== undefined && !options.version) {
    const message = `${owner} has migrate, so it needs a version above that of its old snapshots, which is 0 if it had none`;
    throw new EcsError("INVALID_DEFINITION", message);
  }
  if ((options.save === undefined) !== (options.load === undefined))
    throw new EcsError("INVALID_DEFINITION", `${owner} needs both save and load, or neither`);
  refuseAsync(options.load, `load of ${owner}`);
  const sparse = options.storage === "sparse" || options.transient === true;
  return { ...options, sparse, methods: { ...(options.methods as object) } };
}

function fieldTypes(owner: string, fields: unknown, { methods = {} }: Traits) {
  const refuse = (why: string) => new EcsError("INVALID_DEFINITION", `${owner} ${why}`);
  let entries: [unknown, unknown][];
  if (Array.isArray(fields)) entries = Array.from(fields, (name) => [name, t.f64()]);
  else if (isDictionary(fields)) entries = Object.entries(fields);
  else throw refuse(`needs its fields as an object or a list of names, but got ${show(fields)}`);
  if (entries.length > MAX_FIELDS)
    throw refuse(`has ${entries.length} fields, past the limit of ${MAX_FIELDS}: split it`);
  const seen = new Set(Object.keys(methods));
  return entries.map(([name, type]): [string, FieldTypeInfo] => {
    checkName(name, `a field of ${owner}`);
    if (name in Object.prototype) throw refuse(`cannot have a field ${name}, as every object has`);
    if (seen.has(name)) throw refuse(`uses the name ${name} twice`);
    seen.add(name);
    return [name, typeInfoOf(type, `${owner}.${name}`)];
  });
}

export function newInfo(kind: Kind, name: string, fields: unknown, traits: Traits): ComponentInfo {
  checkName(name, kind === "object" ? "an object component" : `a ${kind}`);
  if (name.startsWith(OWN_PREFIX) && !traits.hidden)
    throw new EcsError("INVALID_DEFINITION", `names that start with ${OWN_PREFIX} are reserved`);
  return infoFor(kind, name, fieldTypes(name, fields, traits), traits);
}

/** Makes `definition` the object that users hold, unless that has been made before. */
export function define<T>(info: ComponentInfo, definition: object): T {
  if (info.definition !== info) return info.definition as T;
  info.definition = definition;
  const label = `the ${info.kind === "object" ? "object component" : info.kind} ${info.name}`;
  Object.defineProperties(definition, {
    [INFO]: { value: info },
    [SPELLING]: { value: new Spelling() },
    [LABEL]: { value: label },
    toString: { value: () => info.name },
    [INSPECT]: { value: printLabel },
  });
  for (const field of ["relation", "tilemap"].includes(info.kind) ? [] : info.fields) {
    const value = info.kind === "event" ? new EventField(field) : field;
    Object.defineProperty(definition, field.name, { value, enumerable: true });
  }
  return Object.freeze(definition) as T;
}

export function hiddenInfo(kind: Kind, name: string, fields: unknown, traits: Traits = {}) {
  return newInfo(kind, OWN_PREFIX + name, fields, { ...traits, hidden: true });
}

/** A disabled entity carries this tag, which every query excludes unless it is told otherwise. */
export const DISABLED = hiddenInfo("tag", "disabled", []);
/**
 * What was on the screen of an entity's peer when it gave its input: `share` of the way between two
 * ticks, of which the first lies `lag` before the world's and the second `span` after that.
 */
export const VIEWPOINT = hiddenInfo("component", "viewpoint", {
  lag: t.u16(),
  span: t.u16(),
  share: t.f32(),
});
/** A space is an entity that no query sees, and its members are the sources of a relation to it. */
export const SPACE = hiddenInfo("component", "space", { name: t.string(1024) });
export const IN_SPACE = hiddenInfo("relation", "in space", [], {
  exclusive: true,
  onTargetDespawn: "despawn",
});
