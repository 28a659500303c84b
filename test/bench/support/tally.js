/** Counts the runs of each job. `reached` resolves once `goal` different jobs have run. */
export class Tally {
  ran = 0;
  #goal;
  #reached = Promise.withResolvers();
  reached = this.#reached.promise;

  constructor(jobs, goal = jobs) {
    this.runs = new Uint8Array(jobs);
    this.#goal = goal;
  }

  record(n) {
    if (this.runs[n]++ === 0 && ++this.ran === this.#goal) this.#reached.resolve();
  }

  verify() {
    const repeated = this.runs.findIndex((count) => count > 1);
    if (repeated >= 0) throw new Error(`Job ${repeated} should have run once, but ran ${this.runs[repeated]} times.`);
    if (this.ran < this.#goal) throw new Error(`${this.#goal} jobs should have run, but only ${this.ran} did.`);
  }
}

export function expectCount(what, actual, expected) {
  if (actual !== expected) throw new Error(`Expected ${expected} ${what} jobs, but the queue reports ${actual}.`);
}
