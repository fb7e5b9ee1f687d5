import { type FilterLike, hierarchy, includeDisabled, not, or, sortBy } from "../schema/terms.js";
import type { AnyRelation, Field } from "../schema/types.js";

// biome-ignore lint/suspicious/noExplicitAny: TypeScript takes no other type for a mixin's base
type Class = abstract new (...given: any[]) => object;

/** Adds the calls that a query of a world and of a replica both make out of their `and`. */
export function narrowing<Base extends Class>(base: Base) {
  abstract class Narrowing extends base {
    abstract and(...terms: unknown[]): this;

    not(...terms: FilterLike[]): this {
      return this.and(not(...terms));
    }

    or(...terms: FilterLike[]): this {
      return this.and(or(...terms));
    }

    includeDisabled(...none: []): this {
      return this.and(includeDisabled(...none));
    }

    sortBy(field: Field, order?: "asc" | "desc"): this {
      return this.and(sortBy(field, order));
    }

    hierarchy(relation: AnyRelation, maxDepth?: number): this {
      return this.and(hierarchy(relation, maxDepth));
    }
  }
  return Narrowing;
}
