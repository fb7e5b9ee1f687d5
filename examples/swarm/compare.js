import { describe } from "colonnade";

const bytes = ({ buffer, byteOffset, byteLength }) => Buffer.from(buffer, byteOffset, byteLength);
const sameBits = (a, b) => bytes(a).equals(bytes(b));

/** Names the first thing that two worlds do not share, or gives `null` if there is none. */
export function firstDifference(a, b, components) {
  if (a.entityCount !== b.entityCount) return "their number of entities";
  for (const component of components) {
    const { name, fields } = describe(component);
    const entities = a.query(component).entities();
    if (!sameBits(entities, b.query(component).entities())) return `the entities with ${name}`;
    for (const { name: field } of fields) {
      const [inA, inB] = [a, b].map((world) => world.gather(entities, component[field]));
      if (!sameBits(inA, inB)) return `${name}.${field}`;
    }
  }
  return null;
}
