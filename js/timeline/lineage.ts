// A world remembers the states that it has saved, by their checksums. Within one line of descent no
// handle is given out twice, which is how observers and elements know their own entity from a
// stranger after a restore. An identity in the snapshot would make equal worlds' bytes differ.
import type { Claim } from "../schema/claim.js";
import type { Entity } from "../schema/entity.js";

/** An older snapshot is taken for another game's. */
const MAX_REMEMBERED = 4096;

/** A state of this world that has been saved. */
export interface SavedState {
  /** Rises with each. */
  readonly serial: number;
  /** Whether the present came of it. Within one such line, no handle is given out twice. */
  isAncestor: boolean;
}

const checksumOf = ({ buffer, byteOffset, length }: Uint8Array) =>
  new DataView(buffer, byteOffset).getBigUint64(length - BigUint64Array.BYTES_PER_ELEMENT);

/** Knows the states that a world has saved, and so whose a handle is after a restore. */
export class Lineage {
  #nextSerial = 0;
  readonly #byChecksum = new Map<bigint, SavedState>();
  /** Oldest first. */
  readonly #ancestors: SavedState[] = [];
  /** Each with the serial of the first state that was saved after it was made. */
  readonly #claims = new Map<Claim & { isLost: boolean }, number>();

  get nextSerial(): number {
    return this.#nextSerial;
  }

  /** For a state that is saved now. */
  takeSerial(): number {
    return this.#nextSerial++;
  }

  /** Notes that the present is this snapshot. */
  remember(snapshot: Uint8Array): void {
    const [known, checksum] = [this.#byChecksum, checksumOf(snapshot)];
    const state = { serial: this.takeSerial(), isAncestor: true };
    known.delete(checksum);
    known.set(checksum, state);
    if (known.size > MAX_REMEMBERED) known.delete(known.keys().next().value as bigint);
    if (this.#ancestors.push(state) <= MAX_REMEMBERED) return;
    (this.#ancestors.shift() as SavedState).isAncestor = false;
  }

  /** Nothing for a snapshot that this world has neither taken nor restored. */
  find(snapshot: Uint8Array): SavedState | undefined {
    return this.#byChecksum.get(checksumOf(snapshot));
  }

  claim(entity: Entity): Claim {
    const claim = { entity, isLost: false, release: (): void => void this.#claims.delete(claim) };
    this.#claims.set(claim, this.#nextSerial);
    return claim;
  }

  /** To be called once the world is in that state. */
  restored(state: SavedState | undefined, isAlive: (entity: Entity) => boolean): void {
    for (const [claim, since] of this.#claims) {
      const isKnown = state !== undefined && (state.isAncestor || since <= state.serial);
      claim.isLost = !(isKnown && isAlive(claim.entity));
      if (claim.isLost) claim.release();
    }
    const ancestors = this.#ancestors;
    const fork = state?.isAncestor ? state.serial : -1;
    while ((ancestors.at(-1)?.serial ?? fork) > fork)
      (ancestors.pop() as SavedState).isAncestor = false;
  }
}
