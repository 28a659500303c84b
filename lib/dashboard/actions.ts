import { parseName } from '../job/input.js';
import { strictFilter } from './filter.js';
import { plural } from './view/format.js';
import { Refusal, type Visit } from './visit.js';

/** Makes a change, and says what it did. */
type Action = (visit: Visit, id: number) => Promise<string>;

function onJob(method: 'retry' | 'cancel' | 'delete', done: string, refused: string): Action {
  return async ({ queuety }, id) => {
    if (await queuety[method](id)) return `Job ${id} ${done}.`;
    throw new Refusal(409, `Job ${id} ${refused}.`);
  };
}

function onFilter(method: 'retryAll' | 'cancelAll' | 'deleteAll', done: string): Action {
  return async ({ inspector, query }) => {
    if (query.size === 0) throw new Refusal(400, 'Give a status, queue, handler, group or batchId to choose the jobs.');
    return `${done} ${plural(await inspector[method](strictFilter(query)), 'job')}.`;
  };
}

function onQueue(method: 'pause' | 'resume', done: string): Action {
  return async ({ queuety, query }) => {
    const queue = parseName(query.get('queue'), 'The queue');
    await queuety[method](queue);
    return `${done} the queue “${queue}”.`;
  };
}

export const ACTIONS: Record<string, Action> = {
  'jobs/:id/retry': onJob('retry', 'is due now', 'is running, completed or gone, so it cannot be retried'),
  'jobs/:id/cancel': onJob('cancel', 'is cancelled, or will be once its handler stops', 'has already ended'),
  'jobs/:id/delete': onJob('delete', 'is deleted', 'is already gone'),
  'jobs/retry': onFilter('retryAll', 'Retried'),
  'jobs/cancel': onFilter('cancelAll', 'Cancelled'),
  'jobs/delete': onFilter('deleteAll', 'Deleted'),
  'queues/pause': onQueue('pause', 'Paused'),
  'queues/resume': onQueue('resume', 'Resumed'),
};
