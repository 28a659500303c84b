import type { IncomingHttpHeaders } from 'node:http';
import { Logger } from '@nestjs/common';
import { errorLine } from '../job/error-record.js';
import { QueuetyError } from '../job/errors.js';
import type { Runtime } from '../runtime.js';
import { ACTIONS } from './actions.js';
import { batchesPage } from './pages/batches.js';
import { jobPage, wholeValue } from './pages/job.js';
import { jobsPage } from './pages/jobs.js';
import { limitsPage } from './pages/limits.js';
import { overviewPage } from './pages/overview.js';
import { problemPage } from './pages/problem.js';
import { schedulesPage } from './pages/schedules.js';
import { workersPage } from './pages/workers.js';
import { htmlReply, type Reply, textReply } from './reply.js';
import { crossSiteRefusal } from './same-origin.js';
import { layout } from './view/layout.js';
import { linksFrom, Refusal, type Screen, type Visit } from './visit.js';

export interface DashboardRequest {
  method: string;
  /** The path and the query. */
  url: string;
  headers: IncomingHttpHeaders;
  /** The segments of the path below the dashboard's own. */
  route: string[];
}

type Routes<T> = Record<string, (visit: Visit, id: number) => Promise<T>>;

const PAGES: Routes<Screen | string> = {
  '': overviewPage,
  // A relative link to the root ends in a slash, which Fastify does not route.
  overview: overviewPage,
  jobs: jobsPage,
  'jobs/:id': jobPage,
  'jobs/:id/payload': wholeValue('payload'),
  'jobs/:id/result': wholeValue('result'),
  'jobs/:id/progress': wholeValue('progress'),
  batches: batchesPage,
  schedules: schedulesPage,
  limits: limitsPage,
  workers: workersPage,
};

const logger = new Logger('QueuetyDashboard');

/** Answers every request, for the Nest controller and the loopback server alike. It reads no body, and never rejects. */
export async function respond(
  { method, url, headers, route }: DashboardRequest,
  { runtime, readOnly }: { runtime: Runtime; readOnly: boolean },
): Promise<Reply> {
  const isRead = method === 'GET' || method === 'HEAD';
  const refusal = crossSiteRefusal(headers, isRead ? 'read' : 'change');
  if (refusal) return textReply(403, refusal);
  if (!isRead && readOnly) return textReply(403, 'This dashboard is read-only.');
  if (!isRead && method !== 'POST') return textReply(405, 'The dashboard takes GET, HEAD and POST.');

  const path = url.split('?')[0]!;
  const frame = { readOnly, link: linksFrom(path, route.length) };
  const show = (status: number, screen: Screen) =>
    htmlReply(status, headers['x-queuety'] ? screen.body : layout(screen, frame));
  try {
    const query = new URLSearchParams(url.slice(path.length));
    const visit = { ...frame, query, queuety: runtime.service, inspector: runtime.parts.inspector };
    const answer = await follow(isRead ? PAGES : ACTIONS, route, visit);
    return typeof answer === 'string' ? textReply(200, answer) : show(200, answer);
  } catch (error) {
    const { status, message } = toRefusal(error);
    return isRead ? show(status, problemPage(frame, { status, message })) : textReply(status, message);
  }
}

function follow<T>(routes: Routes<T>, route: string[], visit: Visit): Promise<T> {
  const id = /^[1-9]\d{0,14}$/.test(route[1] ?? '') ? Number(route[1]) : 0;
  const key = (id ? route.with(1, ':id') : route).join('/');
  if (!Object.hasOwn(routes, key)) throw new Refusal(404, 'The dashboard has nothing at this address.');
  return routes[key]!(visit, id);
}

function toRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof QueuetyError) return new Refusal(400, error.message);
  logger.error(errorLine(error));
  return new Refusal(500, errorLine(error));
}
