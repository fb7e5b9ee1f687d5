// The same starting values for every library, and the checksum that compares where they end.

/** A fixed number in [0, 1) for each index. */
export function noise(index) {
  const spread = Math.imul(index + 1, 0x9e3779b1);
  return (Math.imul(spread ^ (spread >>> 15), 0x85ebca6b) >>> 16) / 65536;
}

/** The entities of one kind. `shape[name][field]` has an entry for each of their fields. */
export class Population {
  constructor(world, entities, shape) {
    this.world = world;
    this.entities = entities;
    this.fields = Object.entries(shape).flatMap(([name, fields]) =>
      Object.keys(fields).map((field) => [name, field]),
    );
  }

  /** Spawns entities whose fields hold scattered whole numbers below `ranges[name][field]`. */
  static spawn(world, count, ranges) {
    const population = new Population(world, world.populate(count, ranges), ranges);
    const values = new Float64Array(count);
    for (const [column, [name, field]] of population.fields.entries()) {
      const range = ranges[name][field];
      for (let i = 0; i < count; i++) values[i] = Math.floor(noise(column * count + i) * range);
      world.write(population.entities, name, field, values);
    }
    return population;
  }

  checksum() {
    const { world, entities, fields } = this;
    return combine(fields.map(([name, field]) => weigh(world.read(entities, name, field))));
  }
}

/** A sum, so that rounding moves it only slightly; weighted, so that misplaced values show. */
export function weigh(values) {
  let sum = 0;
  for (let i = 0; i < values.length; i++) sum += values[i] * (1 + (i % 7));
  return sum;
}

/** One checksum from several, which depends on their order. */
export const combine = (checksums) => checksums.reduce((total, next) => total * 1.5 + next, 0);

/** The items in a fixed, scattered order, in a list of the same kind. */
export function shuffled(items) {
  const result = items.slice();
  for (let i = result.length - 1; i > 0; i--) {
    const j = Math.floor((noise(2 * i) + noise(2 * i + 1) / 65536) * (i + 1));
    [result[i], result[j]] = [result[j], result[i]];
  }
  return result;
}

export const onePercent = (items) => shuffled(items).slice(0, Math.ceil(items.length / 100));
