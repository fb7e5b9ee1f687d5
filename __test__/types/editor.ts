import { type Entity, World } from "colonnade";
import { type Edit, editor } from "colonnade/editor";
import { type Inspector, inspect } from "colonnade/inspector";
import { typeOf } from "./same.js";
import { Position } from "./world.js";

const world = new World().use(editor({ maxSteps: 10 }));
const entity = world.spawn(Position);
typeOf(world.editor.transact((tx) => tx.spawn(Position))).is<Edit<Entity>>();
typeOf(world.editor.undo().done).is<Promise<boolean>>();

const x = world.editor.field(entity, Position.x);
typeOf(x.value).is<number | undefined>();
x.set(2, { merge: "drag" });
// @ts-expect-error a wrong value
x.set("far");
// @ts-expect-error a misspelt field
world.editor.transact((tx) => tx.set(entity, Position, { z: 1 }));
// @ts-expect-error not installed
new World().editor;

typeOf(inspect(world, { port: 7000, readOnly: true })).is<Promise<Inspector>>();
