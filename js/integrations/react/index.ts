export { useEntity, useWorld, WorldProvider } from "./context.js";
export { Component, Entities, Entity } from "./elements.js";
export {
  useChildren,
  useComponent,
  useField,
  useHas,
  useOn,
  useQuery,
  useQueryFirst,
  useTarget,
} from "./hooks.js";
