import type { TrackedStorage } from "../../changes/tracked-storage.js";
import { DISABLED, IN_SPACE, SPACE, VIEWPOINT } from "../../schema/define.js";
import { type ComponentInfo, infoOf } from "../../schema/info.js";
import { ChildOf, IsA } from "../../schema/relations.js";

export const BUILT_IN = [DISABLED, SPACE, IN_SPACE, VIEWPOINT, infoOf(ChildOf), infoOf(IsA)];

/** The definition that a world has by this name. Colonnade's own need no registering. */
export function definitionNamed(
  { components }: TrackedStorage,
  name: string,
): ComponentInfo | undefined {
  const info = components.byName.get(name)?.info ?? BUILT_IN.find((it) => it.name === name);
  return info && components.stateOf(info).info;
}
