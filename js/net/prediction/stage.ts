// What a view holds. Each frame is committed to it as a packet would be, so a replica's reads serve it.
import { type Blender, mixNumbers } from "../../model/blend.js";
import { INDEXES } from "../../schema/entity.js";
import type { ComponentInfo } from "../../schema/info.js";
import { byName } from "../client/definitions.js";
import { type Raw, type Row, WireField, wireTypeOf } from "../client/fields.js";
import { type Blobs, Catalog, type Layout, type Pairs } from "../client/layouts.js";
import { Observers } from "../client/observers.js";
import type { Between } from "../client/past.js";
import { Present } from "../client/present.js";
import * as V from "../client/versions.js";
import { isSameRaw, type Pose, type Rename, renamed, renamedRow } from "./poses.js";

/** One frame's contents. */
export interface Frame {
  readonly tick: number;
  readonly past: Between;
  /** Whether an entity of the past is left out, since it is shown in the present or has died there. */
  isPredicted(entity: number): boolean;
  /** Nothing if all keep their handles. */
  readonly rename: Rename | undefined;
  readonly poses: ReadonlyMap<number, Pose>;
  /** For an entity that has gone from the view. */
  fateOf(entity: number): "despawned" | "left" | "cancelled";
  readonly tilemaps: ReadonlySet<ComponentInfo>;
  readonly isFresh: boolean;
}

export class Stage {
  readonly present: Present;
  readonly observers: Observers;
  readonly #catalog: Catalog;
  /** The number of each definition's form, which has no steps. */
  readonly #forms: ReadonlyMap<ComponentInfo, number>;
  /** By the id of the replica's. */
  readonly #layouts: Layout[] = [];
  #sequence = 0;
  #filled: V.Version[] = [];
  /** The slots that are shown, each with the last frame that had it. */
  readonly #shown = new Map<number, number>();

  constructor(
    infos: readonly ComponentInfo[],
    private readonly blender: Blender,
  ) {
    const parts = infos.filter(({ kind }) => kind !== "event" && kind !== "tilemap");
    const listed = parts.map((info) => {
      const fields = info.fields.map((it) => new WireField(wireTypeOf(it.codec), 0, it));
      return { kind: info.kind, info, fields, cells: 0, blank: 0 };
    });
    this.present = new Present(byName(infos), blender, 0);
    this.observers = new Observers(this.present);
    this.#catalog = new Catalog(listed, this.present.versions.layouts);
    this.#forms = new Map(parts.map((info, at) => [info, 2 * at + 1]));
  }

  /** `committed` is called once the frame can be read, before observers hear of what is new. */
  show(frame: Frame, committed: () => void): void {
    const [{ present }, { past, rename }] = [this, frame];
    const { versions } = present;
    const sequence = ++this.#sequence;
    this.#filled = [];
    for (const [entity, pose] of frame.poses) this.#showPose(entity, pose);
    for (const slot of past.slots()) {
      const version = past.at(slot);
      const entity = past.versions.handleOf(version);
      if (entity === 0 || frame.isPredicted(entity)) continue;
      this.#showPast(
        slot === V.SINGLETONS ? undefined : (rename?.(entity) ?? entity),
        version,
        frame,
      );
    }
    const emptied: V.Version[] = [];
    const fates = {
      despawned: new Set<number>(),
      cancelled: new Set<number>(),
      left: new Set<number>(),
    };
    for (const [slot, last] of this.#shown) {
      if (last === sequence) continue;
      this.#shown.delete(slot);
      fates[frame.fateOf(versions.handleOf(present.at(slot)))].add(slot);
      emptied.push(this.#begin(slot, 0, versions.layouts[0]));
    }
    const { tick, isFresh } = frame;
    const update = {
      ...fates,
      tick,
      sequence,
      filled: Int32Array.from(this.#filled),
      emptied,
      isFresh,
      isReliable: true,
    };
    this.observers.announce(update, () => {
      present.commit(update);
      committed();
      return frame.tilemaps;
    });
  }

  #layoutOf(infos: Iterable<ComponentInfo>): Layout {
    const numbers = Array.from(infos, (it) => this.#forms.get(it) as number);
    return this.#catalog.layoutOf(numbers.sort((a, b) => a - b));
  }

  #begin(slot: number, generation: number, layout: Layout): V.Version {
    const version = this.present.versions.make(layout);
    const { cells } = this.present.versions;
    cells[version + V.SLOT] = slot;
    cells[version + V.GENERATION] = generation;
    cells[version + V.PREVIOUS] = this.present.at(slot);
    cells[version + V.SEQUENCE] = this.#sequence;
    return version;
  }

  /** Without an entity, for the singletons. Nothing if the slot has been given to another in this frame. */
  #open(entity: number | undefined, layout: Layout): V.Version | undefined {
    const slot = entity === undefined ? V.SINGLETONS : V.slotOf(entity);
    if (this.#shown.get(slot) === this.#sequence) return undefined;
    this.#shown.set(slot, this.#sequence);
    return this.#begin(slot, entity === undefined ? 1 : Math.floor(entity / INDEXES), layout);
  }

  /** Keeps it only if it differs from what is shown. */
  #close(version: V.Version, layout: Layout, blobs: Blobs | undefined): void {
    const { versions } = this.present;
    const [{ cells }, previous] = [versions, versions.previousOf(version)];
    const old = versions.blobsOf(previous);
    const isAlike =
      cells[previous + V.GENERATION] === cells[version + V.GENERATION] &&
      cells[previous + V.LAYOUT] === layout.id;
    const hasSameBlobs = isAlike && (blobs?.every((it, at) => isSameBlob(it, old[at])) ?? true);
    let isSame = hasSameBlobs;
    for (let at = V.WORDS; isSame && at < V.WORDS + layout.words; at++)
      isSame = cells[version + at] === cells[previous + at];
    if (isSame) {
      versions.free(version);
      return;
    }
    if (blobs !== undefined) versions.setBlobs(version, hasSameBlobs ? old : blobs);
    this.#filled.push(version);
  }

  #showPose(entity: number, pose: Pose): void {
    const layout = this.#layoutOf(pose.keys());
    const version = this.#open(entity, layout);
    if (version === undefined) return;
    const blobs: (Raw | Pairs)[] = [];
    for (const { form, fields, places, firstBlob } of layout.parts) {
      const row = pose.get(form.info as ComponentInfo) as Row | Pairs;
      if (form.isRelation) blobs[firstBlob] = row;
      else
        (row as Row).forEach((raw, at) => {
          const field = fields[at] as WireField;
          if (field.words === 0) blobs[places[at]] = raw;
          else field.put(this.present.versions.cells, version + V.WORDS + places[at], raw);
        });
    }
    this.#close(version, layout, layout.blobs > 0 ? blobs : undefined);
  }

  /** `past.later` is what the source is on its way to. */
  #showPast(entity: number | undefined, source: V.Version, { past, rename }: Frame): void {
    const [{ later }, share, from] = [past, past.share[0], past.versions.layoutOf(source)];
    this.#layouts[from.id] ??= this.#layoutOf(from.infos);
    const [layout, to] = [this.#layouts[from.id], past.versions.layoutOf(later)];
    const version = this.#open(entity, layout);
    if (version === undefined) return;
    const { cells } = this.present.versions;
    const blobs: (Raw | Pairs)[] | undefined = layout.blobs > 0 ? [] : undefined;
    for (const { form, fields, places, firstBlob } of layout.parts) {
      const info = form.info as ComponentInfo;
      const [part, next] = [from.partOf(info), to.partOf(info)];
      if (part === undefined) continue;
      if (form.isRelation && blobs) {
        const pairs = past.versions.blobsOf(source)[part.firstBlob] as Pairs;
        blobs[firstBlob] = rename ? renamedPairs(info, pairs, rename) : pairs;
        continue;
      }
      for (let at = 0; at < fields.length; at++) {
        const [wire, field] = [fields[at] as WireField, info.fields[at]];
        let raw = past.raw(source, part, at);
        const mode = next === undefined ? "step" : this.blender.modeOf(field);
        if (next !== undefined && mode !== "step") {
          const goal = past.raw(later, next, at);
          raw =
            typeof raw === "number"
              ? mixNumbers(raw, goal as number, share, mode === "angle")
              : this.blender.between(field, raw, goal, share);
        }
        if (wire.words > 0) wire.put(cells, version + V.WORDS + places[at], raw);
        else if (blobs)
          blobs[places[at]] = rename && wire.type.isReference ? renamed(raw, rename) : raw;
      }
    }
    this.#close(version, layout, blobs);
  }
}

const renamedPairs = (info: ComponentInfo, pairs: Pairs, rename: Rename): Pairs =>
  new Map(Array.from(pairs, ([target, row]) => [rename(target), renamedRow(info, row, rename)]));

function isSameBlob(a: Raw | Pairs, b: Raw | Pairs): boolean {
  if (a === b) return true;
  return a instanceof Map ? isSameRaw([...a], [...(b as Pairs)]) : isSameRaw(a as Raw, b as Raw);
}
