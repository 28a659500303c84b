import { keyOf } from '../lanes.js';
import type { Operation } from '../operation.js';
import type { Scope } from '../scope.js';
import { sql } from '../sql.js';

export function* setPaused(db: Scope, queue: string, paused: boolean): Operation {
  if (paused) yield* db.ensureRows('pauses', [{ id: keyOf(queue), queue }]);
  else yield* db.deleteByIds('pauses', [keyOf(queue)]);
  db.wake.survey = true;
}

export function* isPaused(db: Scope, queue: string): Operation<boolean> {
  return (yield* db.selectByIds('pauses', [keyOf(queue)], { columns: sql`id` })).length > 0;
}
