// Takes the samples of entrants that do the same work. Only one process is busy at a time.
import { labelOf, PEERS } from "./entrants.js";
import { commandFor, sizeOf } from "./launch.js";
import { Remote, TimeLimitError } from "./remote.js";

/** Times are in nanoseconds. */
const FULL = { warmUp: 300e6, round: 50e6, rounds: 9 };
const QUICK = { warmUp: 2e6, round: 2e6, rounds: 2 };
const PEER_LIMIT_SECONDS = 10;
/** Odd, so that a workload of swaps does not come back to where it began. */
const CHECKED_REPETITIONS = 3;

export async function runContest(workload, entrants, settings) {
  const pace = settings.quick ? QUICK : { ...FULL, ...workload.pace };
  const contestants = entrants.map((entrant) => new Contestant(workload, entrant, settings));
  const inTurn = async (order, action) => {
    for (const contestant of order) await contestant.attempt(() => action(contestant));
  };

  await inTurn(contestants, (contestant) => contestant.start());
  const reference = referenceChecksum(contestants.map(({ result }) => result));
  await inTurn(contestants, (contestant) => contestant.verify(reference));

  const timed = contestants.filter(({ result }) => result.measures === "time");
  await inTurn(timed, (contestant) => contestant.warmUp(pace));
  for (let round = 0; round < pace.rounds; round++) {
    await inTurn(timed, (contestant) => contestant.sample());
    // Nobody always follows the same rival, whose collector may still be at work.
    timed.reverse();
  }

  await inTurn(timed, (contestant) => contestant.stop());
  return contestants.map(({ result }) => result);
}

/** The checksum that most exact entrants reached, so that the odd one out takes the blame. */
function referenceChecksum(results) {
  const finished = results.filter(({ checksum }) => checksum !== undefined);
  const exact = finished.filter(({ tolerance }) => !tolerance);
  const checksums = (exact.length > 0 ? exact : finished).map(({ checksum }) => checksum);
  const votes = (checksum) => checksums.filter((other) => other === checksum).length;
  return checksums.toSorted((a, b) => votes(b) - votes(a))[0];
}

class Contestant {
  #command;
  #divisor;
  #remote;
  #repetitions = 1;

  constructor(workload, entrant, settings) {
    const size = sizeOf(workload, entrant, settings);
    this.#command = commandFor(workload, entrant, settings);
    this.#divisor = entrant.perItem ? size : 1;
    this.result = { measures: "time", ...entrant, label: labelOf(entrant), size, samples: [] };
  }

  /** Whatever goes wrong takes this contestant out, and lets the others go on. */
  async attempt(action) {
    if (this.result.skipped || this.result.failure) return;
    try {
      await action();
    } catch (error) {
      this.result[error instanceof TimeLimitError ? "skipped" : "failure"] = error.message;
      this.result.samples = [];
      await this.stop();
    }
  }

  async start() {
    this.#remote = new Remote(this.#command);
    await this.#remote.answer();
    if (this.result.measures === "bytes") {
      this.#record(await this.#remote.ask("bytes"));
      this.result.checksum = await this.#remote.ask("checksum");
      await this.stop();
    } else {
      for (let i = 0; i < CHECKED_REPETITIONS; i++) await this.#run(1);
      this.result.checksum = await this.#remote.ask("checksum");
    }
  }

  verify(reference) {
    const { checksum, tolerance = 0 } = this.result;
    if (Math.abs(checksum - reference) > tolerance * Math.abs(reference)) {
      throw new Error(`checksum ${checksum}, not ${reference}`);
    }
  }

  /** Lets the JIT settle, and finds how many repetitions fill a round. */
  async warmUp({ warmUp, round }) {
    for (let spent = 0; spent < warmUp; ) {
      const elapsed = await this.#run(this.#repetitions);
      spent += elapsed;
      this.#repetitions = Math.ceil(this.#repetitions * Math.min(round / elapsed, 10));
    }
  }

  async sample() {
    this.#record((await this.#run(this.#repetitions)) / this.#repetitions);
  }

  stop() {
    return this.#remote.stop();
  }

  #record(figure) {
    this.result.samples.push(figure / this.#divisor);
  }

  #run(repetitions) {
    const limit = this.result.library in PEERS ? PEER_LIMIT_SECONDS : undefined;
    return this.#remote.ask(`run ${repetitions}`, limit);
  }
}
