// What a view holds. Each frame is committed to it as a packet would be, so a replica's reads serve it.
import { type Blender, mixNumbers } from "../../model/blend.js";
import { INDEXES } from "../../schema/entity.js";
import type { ComponentInfo, FieldInfo } from "../../schema/info.js";
import { byName } from "../client/definitions.js";
import { type Raw, type Row, WireField, wireTypeOf } from "../client/fields.js";
import { type Blobs, Catalog, type Layout, type Pairs, type Part } from "../client/layouts.js";
import { Observers } from "../client/observers.js";
import type { Between } from "../client/past.js";
import { Present } from "../client/present.js";
import * as V from "../client/versions.js";
import { isSameRaw, type Pose, type Rename, renamed, renamedPairs } from "./poses.js";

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

/** How the versions of one of the replica's layouts are shown. */
interface Copy {
  readonly layout: Layout;
  readonly relations: readonly { info: ComponentInfo; from: number; to: number }[];
  readonly fields: readonly {
    field: FieldInfo;
    source: Part;
    wire: WireField;
    place: number;
    mode: string;
    /** The source's field, if that is one number, and where its words start. */
    number: WireField | undefined;
    start: number;
  }[];
}

export class Stage {
  readonly present: Present;
  readonly observers: Observers;
  readonly #catalog: Catalog;
  /** The number of each definition's form, which has no steps. */
  readonly #forms: ReadonlyMap<ComponentInfo, number>;
  /** By the id of the replica's. */
  readonly #copies: Copy[] = [];
  #sequence = 0;
  #filled: V.Version[] = [];
  /** The slots that are shown. Their versions have the last frame that had them as their `TICK`. */
  #shown: number[] = [];
  /** Those of the poses, which go before an older entity of the past. */
  readonly #posed = new Set<number>();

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
    const before = this.#shown;
    this.#filled = [];
    this.#shown = [];
    this.#posed.clear();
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
    for (const slot of before) {
      if (versions.cells[present.at(slot) + V.TICK] === sequence) continue;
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
    cells[version + V.TICK] = this.#sequence;
    return version;
  }

  /** Without an entity, for the singletons. Nothing if the slot has been given to another in this frame. */
  #open(entity: number | undefined, layout: Layout): V.Version | undefined {
    const slot = entity === undefined ? V.SINGLETONS : V.slotOf(entity);
    if (this.#posed.has(slot)) return undefined;
    const previous = this.present.at(slot);
    if (previous !== V.NONE) this.present.versions.cells[previous + V.TICK] = this.#sequence;
    this.#shown.push(slot);
    return this.#begin(slot, entity === undefined ? 1 : Math.floor(entity / INDEXES), layout);
  }

  /** Keeps it only if it differs from what is shown. */
  #close(version: V.Version, layout: Layout, blobs: Blobs | undefined): void {
    const { versions } = this.present;
    const { cells } = versions;
    const previous = versions.previousOf(version);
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
    this.#posed.add(V.slotOf(entity));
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

  #copyOf(from: Layout): Copy {
    const layout = this.#layoutOf(from.infos);
    const parts = layout.parts.map((to) => {
      const info = to.form.info as ComponentInfo;
      return { info, to, source: from.partOf(info) as Part };
    });
    const relations = parts
      .filter(({ to }) => to.form.isRelation)
      .map(({ info, to, source }) => ({ info, from: source.firstBlob, to: to.firstBlob }));
    const fields = parts.flatMap(({ info, to, source }) =>
      (to.form.isRelation ? [] : info.fields).map((field, at) => {
        const [wire, place] = [to.fields[at] as WireField, to.places[at]];
        const [sent, start] = [source.fields[at], V.WORDS + source.places[at]];
        const number = sent?.words && sent.type.count === 0 ? sent : undefined;
        return { field, source, wire, place, mode: this.blender.modeOf(field), number, start };
      }),
    );
    return { layout, relations, fields };
  }

  /** `past.later` is what the source is on its way to. */
  #showPast(entity: number | undefined, source: V.Version, { past, rename }: Frame): void {
    const { later } = past;
    const share = past.share[0];
    const from = past.versions.layoutOf(source);
    const to = past.versions.layoutOf(later);
    this.#copies[from.id] ??= this.#copyOf(from);
    const { layout, relations, fields } = this.#copies[from.id];
    const version = this.#open(entity, layout);
    if (version === undefined) return;
    const { cells } = this.present.versions;
    const blobs: (Raw | Pairs)[] | undefined = layout.blobs > 0 ? [] : undefined;
    for (const it of relations) {
      const pairs = past.versions.blobsOf(source)[it.from] as Pairs;
      if (blobs) blobs[it.to] = rename ? renamedPairs(it.info, pairs, rename) : pairs;
    }
    const served = past.versions.cells;
    for (const { field, source: part, wire, place, mode, number, start } of fields) {
      // Nearly all values are single numbers, and this way none of them is boxed.
      if (number !== undefined && (later === V.NONE || to === from)) {
        const was = number.numberAt(served, source + start);
        const is =
          later === V.NONE || mode === "step" ? was : number.numberAt(served, later + start);
        wire.putNumber(
          cells,
          version + V.WORDS + place,
          mixNumbers(was, is, share, mode === "angle"),
        );
        continue;
      }
      let raw = past.raw(source, part, field.position);
      const next =
        later === V.NONE || mode === "step"
          ? undefined
          : to === from
            ? part
            : to.partOf(field.component);
      if (next !== undefined) {
        const goal = past.raw(later, next, field.position);
        raw =
          typeof raw === "number"
            ? mixNumbers(raw, goal as number, share, mode === "angle")
            : this.blender.between(field, raw, goal, share);
      }
      if (wire.words > 0) wire.put(cells, version + V.WORDS + place, raw);
      else if (blobs) blobs[place] = rename && wire.type.isReference ? renamed(raw, rename) : raw;
    }
    this.#close(version, layout, blobs);
  }
}

function isSameBlob(a: Raw | Pairs, b: Raw | Pairs): boolean {
  if (a === b) return true;
  return a instanceof Map ? isSameRaw([...a], [...(b as Pairs)]) : isSameRaw(a as Raw, b as Raw);
}
