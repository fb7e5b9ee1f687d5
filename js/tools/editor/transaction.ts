import { type BundleLike, EcsError, type Entity } from "../../index.js";
import {
  checkName,
  checkOneEntity,
  expected,
  wantsDescendants,
} from "../../schema/errors/index.js";
import { ChildOf } from "../../schema/relations.js";
import type { Draft } from "./draft.js";
import type { Transaction } from "./types.js";

const notNow = (message: string) => new EcsError("NOT_ALLOWED_NOW", message);

/** Runs a user's function, whose calls go to the draft while it runs. */
export function runBody<Result>(draft: Draft, body: (transaction: Transaction) => Result): Result {
  const { commands, world } = draft;
  let isOpen = true;

  /** In an iteration the call waits, like any structural change. */
  function inTurn(action: () => void): void {
    if (!isOpen) throw notNow("this transaction has ended: start another with transact");
    if (draft.isInCommand)
      throw notNow("an observer cannot use the transaction that set it off: use the world");
    world.defer(action);
  }

  const change = (entity: Entity, command: () => void) =>
    inTurn(() => {
      // Throws for what is dead or no entity, such as the `null` that stands for singletons.
      if (!world.isAlive(entity)) world.components(entity);
      draft.change(entity, command);
    });

  function spawn(space: string | undefined, bundles: BundleLike[]): Entity {
    let isOutsideIterations = false;
    inTurn(() => {
      isOutsideIterations = true;
    });
    if (isOutsideIterations) return draft.spawn(space, bundles);
    throw notNow(
      "a transaction cannot spawn during an iteration: go through the query with for…of",
    );
  }

  function checked(entity: Entity): Entity {
    if (Number.isSafeInteger(entity)) return entity;
    throw expected("expected an entity", entity);
  }

  const toggle =
    (op: "enable" | "disable") => (entity: Entity, options?: unknown, next?: unknown) => {
      const isOfTree = wantsDescendants(op, options, next);
      change(entity, () => {
        commands[op](entity);
        for (const it of isOfTree ? world.descendants(entity, ChildOf) : [])
          if (world.isAlive(it)) draft.change(it, () => commands[op](it));
      });
    };

  const transaction: Transaction = {
    spawn: (...bundles) => spawn(undefined, bundles),
    spawnIn(space, ...bundles) {
      checkName(space, "a space");
      return spawn(space, bundles);
    },
    despawn(entity, extra?: unknown, next?: unknown) {
      checkOneEntity("despawn", extra, next);
      inTurn(() => draft.despawn(checked(entity)));
    },
    add: (entity, ...bundles) => change(entity, () => commands.add(entity, ...bundles)),
    remove: (entity, ...definitions) =>
      inTurn(() => {
        if (!world.isAlive(checked(entity))) return;
        draft.change(entity, () => commands.remove(entity, ...definitions));
      }),
    set: (...given: unknown[]) =>
      inTurn(() => {
        const [first, second, third] = given as never[];
        const isOfEntity = typeof first === "number";
        // Throws if it is not there, and makes a singleton known.
        world.get(first, isOfEntity ? second : (undefined as never));
        draft.change(isOfEntity ? first : null, () => commands.set(first, second, third));
      }),
    enable: toggle("enable"),
    disable: toggle("disable"),
  };

  try {
    const result = body(Object.freeze(transaction));
    if (!(result instanceof Promise)) return result;
    // Its later calls are refused, and that rejection would end the process.
    result.catch(() => {});
    throw new EcsError("INVALID_ARGUMENT", "a transaction cannot be async: await before transact");
  } finally {
    isOpen = false;
  }
}
