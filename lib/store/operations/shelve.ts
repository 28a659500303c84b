import { entry, groupBy, idsOf } from '../../job/collections.js';
import { FINISHED_STATUSES, type FinishedStatus } from '../../job/job.js';
import {
  BUNDLE_COLUMNS,
  type BundleRow,
  firstAge,
  MAX_SPAN,
  type Members,
  packIds,
  shelfOf,
  spansOf,
  unpackIds,
} from '../bundles.js';
import { groupKeyOf, routeOf } from '../lanes.js';
import type { Operation } from '../operation.js';
import { type StateRow, statusCode } from '../rows.js';
import type { Scope } from '../scope.js';
import { type Row, sql } from '../sql.js';

// Whatever enters or leaves the history passes through here, which keeps the bundles and the counts exact.

export type Shelved = Pick<StateRow, 'id' | 'queue' | 'handler' | 'batch_id' | 'limits'>;

interface Alike {
  job: Shelved;
  ids: number[];
}

/** For jobs that have just been put in the history. */
export function* shelve(db: Scope, jobs: readonly Shelved[], status: FinishedStatus): Operation {
  const age = sql`${firstAge(status)} + ${db.dialect.now}`;
  const bundles: Row[] = [];
  for (const { job, ids } of groupAlike(jobs)) {
    const { queue, handler, batch_id } = job;
    const [shelf, group_key] = [shelfOf(queue, handler, status), groupKeyOf(job.limits)];
    db.counts.add(job, status, ids.length);
    for (const span of spansOf(ids)) {
      const { id, first_id, steps } = packIds(span);
      bundles.push({
        id,
        first_id,
        steps,
        shelf,
        age,
        batch_id,
        group_key,
        status: statusCode(status),
        queue,
        handler,
      });
    }
  }
  yield* db.insertRows('bundles', bundles);
}

/** The ids of the jobs that no filter can tell apart, with one of those jobs. */
function groupAlike(jobs: readonly Shelved[]): Iterable<Alike> {
  const groups = new Map<string | number, Alike>();
  let last: Alike | undefined;
  for (const job of jobs) {
    const { queue, handler, batch_id, limits } = job;
    const like = last?.job;
    if (like?.handler !== handler || like.queue !== queue || like.batch_id !== batch_id || like.limits !== limits) {
      const route = routeOf(queue, handler);
      const key = batch_id === null && limits === null ? route : `${route} ${batch_id} ${groupKeyOf(limits)}`;
      last = entry(groups, key, () => ({ job, ids: [] }));
    }
    last!.ids.push(job.id);
  }
  return groups.values();
}

/** Removes locked jobs from the history. */
export function* unshelve(
  db: Scope,
  jobs: readonly (Pick<StateRow, 'id' | 'queue' | 'handler'> & { status: number })[],
): Operation {
  yield* db.deleteByIds('history', idsOf(jobs));
  for (const job of jobs) db.counts.add(job, FINISHED_STATUSES[job.status]!, -1);
  const left = new Map(jobs.map((job) => [job.id, shelfOf(job.queue, job.handler, FINISHED_STATUSES[job.status]!)]));
  // Another transaction may replace a bundle between the search for it and the lock.
  for (let found; (found = yield* findBundles(db, left)).length > 0;) {
    const bundles = yield* db.selectByIds<BundleRow>('bundles', found, { columns: BUNDLE_COLUMNS, lock: 'wait' });
    const remainders = bundles.flatMap((bundle) => {
      const ids = unpackIds(bundle).filter((id) => !left.delete(id));
      return ids.length > 0 ? { ...bundle, ...packIds(ids) } : [];
    });
    yield* db.deleteByIds('bundles', idsOf(bundles));
    yield* db.insertRows('bundles', remainders);
  }
}

/** Removes locked bundles, and all their jobs. */
export function* dropBundles(db: Scope, bundles: readonly BundleRow[]): Operation {
  const ids = bundles.flatMap((bundle) => {
    const members = unpackIds(bundle);
    db.counts.add(bundle, FINISHED_STATUSES[bundle.status]!, -members.length);
    return members;
  });
  yield* db.deleteByIds(
    'history',
    ids.sort((a, b) => a - b),
  );
  yield* db.deleteByIds('bundles', idsOf(bundles));
}

/** Takes the shelf of each job, and gives the ids of the bundles that hold the jobs. */
function* findBundles(db: Scope, shelves: ReadonlyMap<number, number>): Operation<number[]> {
  const spans = [...groupBy(shelves.keys(), (id) => shelves.get(id)!)].flatMap(([shelf, ids]) =>
    spansOf(ids).map((span) => [shelf, span[0]!, span.at(-1)!]),
  );
  const near = yield* db.dialect.seekEach<Members>(
    spans,
    (shelf, from, to) => sql`
      SELECT id, first_id, steps FROM ${db.dialect.via('bundles', 'shelf')}
      WHERE shelf = ${shelf} AND id BETWEEN ${from} AND ${to} + ${MAX_SPAN} AND first_id <= ${to}`,
  );
  const holding = near.filter((bundle) => unpackIds(bundle).some((id) => shelves.has(id)));
  return [...new Set(idsOf(holding))].sort((a, b) => a - b);
}
