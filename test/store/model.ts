const STATUSES = ['pending', 'processing', 'completed', 'buried', 'cancelled'];

/** What the queue should do, as plainly as it can be said. Every job has one attempt, and a retry gives it one more. */
export class Model {
  jobs = [];
  batches = [];

  get stored() {
    return this.jobs.filter((job) => !job.removed);
  }

  holderOf(key) {
    return key === undefined ? undefined : this.stored.find((job) => job.key === key && job.status === 'pending');
  }

  add(id, { failures, key, parents = [], batch }) {
    const job = { id, failures, key, parents, batch, status: 'pending', attempts: 0, removed: false };
    this.jobs.push(job);
    this.settle();
    return job;
  }

  addBatch(id) {
    this.batches.push({ id, fired: new Set() });
    return this.batches.at(-1);
  }

  get runnable() {
    return this.stored.filter(
      (job) => job.status === 'pending' && job.parents.every((parent) => parent.status === 'completed'),
    );
  }

  run(job) {
    job.status = ++job.attempts > job.failures ? 'completed' : 'buried';
    this.settle();
  }

  cancel(job) {
    if (job.removed || job.status !== 'pending') return false;
    job.status = 'cancelled';
    this.settle();
    return true;
  }

  remove(job) {
    if (job.removed) return false;
    this.cancel(job);
    job.removed = true;
    this.settle();
    return true;
  }

  retry(job) {
    if (job.removed || job.status === 'completed') return false;
    if (job.status !== 'pending' && this.holderOf(job.key)) return 'refused';
    job.status = 'pending';
    this.settle();
    return true;
  }

  stats() {
    return countByStatus(this.stored);
  }

  countsOf(batch) {
    const members = this.jobs.filter((job) => job.batch === batch);
    const { pending, completed, buried, cancelled } = countByStatus(members);
    return { total: members.length, pending, completed, failed: buried, cancelled };
  }

  settle() {
    const isLost = (parent) => parent.status === 'cancelled' || (parent.removed && parent.status !== 'completed');
    // Parents are older than their children, so one pass reaches all descendants.
    for (const job of this.jobs) if (job.status === 'pending' && job.parents.some(isLost)) job.status = 'cancelled';
    for (const batch of this.batches) {
      const { total, pending, completed, failed } = this.countsOf(batch);
      if (failed > 0) batch.fired.add('failure');
      if (pending === 0) batch.fired.add('finish');
      if (completed === total) batch.fired.add('success');
    }
  }
}

function countByStatus(jobs) {
  return Object.fromEntries(STATUSES.map((status) => [status, jobs.filter((job) => job.status === status).length]));
}
