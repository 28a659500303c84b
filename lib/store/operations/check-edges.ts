import { chunks, idsOf } from '../../job/collections.js';
import { BEGIN, execute, type Operation, select } from '../operation.js';
import { Flag, statusCode } from '../rows.js';
import { MAX_ROWS, type Scope } from '../scope.js';
import { sql } from '../sql.js';
import { applyEdges, type Edge, missingJobs } from './edges.js';
import { endJobs } from './end.js';

const PAGE = 2_000;

/** Looks up the parents of a page of unchecked edges. Gives the number of edges that are no longer unchecked. */
export function* checkEdges(db: Scope): Operation<number> {
  yield BEGIN;
  const edges = yield* select<Edge>(sql`
    SELECT id, parent, child FROM ${db.dialect.via('edges', 'unchecked')} WHERE unchecked IS NOT NULL
    ORDER BY unchecked, id LIMIT ${PAGE} ${db.dialect.skipLocked}`);
  const parents = [...new Set(edges.map((edge) => edge.parent))];

  // Lock each parent first, or it could end without seeing this child.
  const live = idsOf(yield* db.selectByIds<{ id: number }>('jobs', parents, { columns: sql`id`, lock: 'skip' }));
  const ended = yield* db.selectByIds<{ id: number; status: number }>('history', parents, {
    columns: sql`id, status`,
    lock: 'skip',
  });
  const endedAs = (status: Parameters<typeof statusCode>[0]) =>
    idsOf(ended.filter((row) => row.status === statusCode(status)));
  const buried = endedAs('buried');
  const found = new Set([...live, ...idsOf(ended)]);
  const gone = yield* missingJobs(
    db,
    parents.filter((id) => !found.has(id)),
  );
  const tombstones = new Set(idsOf(yield* db.selectByIds<{ id: number }>('tombstones', gone, { columns: sql`id` })));

  for (const [table, ids] of [
    ['jobs', live],
    ['history', buried],
  ] as const) {
    for (const some of chunks(ids, MAX_ROWS)) {
      yield* execute(
        sql`UPDATE ${db.dialect.via(table)} SET flags = flags | ${Flag.HasChildren} WHERE id ${db.dialect.among(some)}`,
      );
    }
  }
  const unsettled = new Set([...live, ...buried]);
  const waiting = edges.filter((edge) => unsettled.has(edge.parent));
  yield* db.updateByIds('edges', idsOf(waiting), { unchecked: null });

  const settled = new Set([...endedAs('completed'), ...endedAs('cancelled'), ...gone]);
  const completed = new Set([...endedAs('completed'), ...gone.filter((id) => !tombstones.has(id))]);
  const due = edges.filter((edge) => settled.has(edge.parent));
  const doomed = yield* applyEdges(db, due, completed);
  yield* endJobs(
    db,
    doomed.map((row) => ({ row, status: 'cancelled' })),
  );

  // `applyEdges` asks for a survey when it had to leave edges. Here that would be a loop for as long as the lock lasts.
  const left = db.wake.survey ? yield* db.selectByIds('edges', idsOf(due), { columns: sql`id` }) : [];
  const checked = waiting.length + due.length - left.length;
  db.wake.survey &&= checked > 0;
  return checked;
}
