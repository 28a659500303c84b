import { chunks, highest } from '../../job/collections.js';
import { FINISHED_STATUSES, type FinishedStatus } from '../../job/job.js';
import { MAX_SPAN, type Members, shelfOf, unpackIds } from '../bundles.js';
import { keyOf } from '../lanes.js';
import type { Operation } from '../operation.js';
import { statusCode } from '../rows.js';
import type { Scope } from '../scope.js';
import { allOf, type Sql, sql } from '../sql.js';
import type { JobQuery } from './list-jobs.js';
import { readCounts } from './tallies.js';

type FinishedQuery = JobQuery & { status?: FinishedStatus };

/** Which of the bundles' indexes to read, at which values, and what else a bundle must match. */
interface Search {
  index: string;
  column: Sql;
  values: number[];
  filter?: Sql;
}

type Head = Omit<Members, 'steps'>;

const SEEKS_PER_STATEMENT = 100;
const BUNDLES_PER_READ = 100;

/** The newest finished jobs that match a filter, newest first. */
export function* listBundled(db: Scope, query: FinishedQuery): Operation<number[]> {
  const { limit } = query;
  const before = Math.min(query.before ?? Infinity, Number.MAX_SAFE_INTEGER - MAX_SPAN);
  const search = yield* searchFor(db, query);
  let ids: number[] = [];
  const mayAddTo = (head: Head) => ids.length < limit || head.id > ids.at(-1)!;
  // Bundles overlap, and one that `before` cuts through has its id above it.
  for (let below = before + MAX_SPAN; ;) {
    const heads = yield* readHeads(db, search, { before, below, count: limit + 1 });
    for (const some of chunks(heads, BUNDLES_PER_READ, { of: (head) => head.id - head.first_id, max: 10 * MAX_SPAN })) {
      if (!mayAddTo(some[0]!)) return ids;
      const members = yield* readMembers(db, some);
      if (!members) return yield* listBundled(db, query);
      ids = highest([...ids, ...members.flatMap((all) => all.filter((id) => id < before).slice(-limit))], limit);
    }
    if (heads.length <= limit || !mayAddTo(heads.at(-1)!)) return ids;
    below = heads.at(-1)!.id;
  }
}

function* searchFor(db: Scope, { status, queue, handler, group, batchId }: FinishedQuery): Operation<Search> {
  const groupKey = group === undefined ? undefined : keyOf(group);
  const filter = allOf(
    queue !== undefined && sql`queue = ${db.dialect.name(queue)}`,
    handler !== undefined && sql`handler = ${db.dialect.name(handler)}`,
    status && sql`status = ${statusCode(status)}`,
    groupKey !== undefined && batchId !== undefined && sql`group_key + 0 = ${groupKey}`,
  );
  if (batchId !== undefined) return { index: 'batch', column: sql`batch_id`, values: [batchId], filter };
  if (groupKey !== undefined) return { index: 'group', column: sql`group_key`, values: [groupKey], filter };
  // The tallies say which shelves have any jobs.
  const values = (yield* readCounts(db)).entries().flatMap(([itsQueue, itsHandler, counts]) => {
    if ((queue ?? itsQueue) !== itsQueue || (handler ?? itsHandler) !== itsHandler) return [];
    const statuses = FINISHED_STATUSES.filter((each, code) => counts[code] && (status ?? each) === each);
    return statuses.map((each) => shelfOf(itsQueue, itsHandler, each));
  });
  return { index: 'shelf', column: sql`shelf`, values };
}

/** The highest bundles `below` an id that have a job `before` another, highest first. */
function* readHeads(
  { dialect }: Scope,
  { index, column, values, filter }: Search,
  { before, below, count }: { before: number; below: number; count: number },
): Operation<Head[]> {
  let heads: Head[] = [];
  for (const some of chunks(values, SEEKS_PER_STATEMENT)) {
    const floor = heads.length === count ? heads.at(-1)!.id : 0;
    const found = yield* dialect.seekEach<Head>(
      some.map((value) => [value]),
      (value) => sql`
        SELECT id, first_id FROM (
          SELECT id, first_id FROM ${dialect.via('bundles', index)}
          WHERE ${allOf(dialect.seek(column, value), filter)} AND id < ${below} AND first_id < ${before}
          ORDER BY ${column} DESC, id DESC LIMIT ${count}
        ) heads WHERE id > ${floor}`,
    );
    heads = [...heads, ...found].sort((a, b) => b.id - a.id).slice(0, count);
  }
  return heads;
}

/** The ids in each bundle, in ascending order. `null` if one has lost its first or last job since its head was read. */
function* readMembers(db: Scope, heads: readonly Head[]): Operation<number[][] | null> {
  const firstIds = new Map(heads.filter((head) => head.first_id < head.id).map((head) => [head.id, head.first_id]));
  const read = yield* db.selectByIds<Members>('bundles', [...firstIds.keys()], { columns: sql`id, first_id, steps` });
  if (read.filter(({ id, first_id }) => firstIds.get(id) === first_id).length < firstIds.size) return null;
  return [...heads.filter((head) => !firstIds.has(head.id)).map((head) => [head.id]), ...read.map(unpackIds)];
}
