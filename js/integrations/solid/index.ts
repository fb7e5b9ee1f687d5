export { useEntity, useWorld, WorldProvider } from "./context.js";
export { Component, Entities, Entity } from "./elements.js";
export {
  createChildren,
  createComponent,
  createField,
  createHas,
  createOn,
  createQuery,
  createQueryFirst,
  createTarget,
} from "./primitives.js";
