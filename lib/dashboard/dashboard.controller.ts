import type { IncomingHttpHeaders } from 'node:http';
import { All, Controller, Inject, Optional, Req, Res, type Type, UseGuards, VERSION_NEUTRAL } from '@nestjs/common';
import { QueuetyError } from '../job/errors.js';
import { RUNTIME, type Runtime } from '../runtime.js';
import type { QueuetyDashboardOptions } from './dashboard.options.js';
import { respond } from './respond.js';

// What Express and Fastify have in common.
interface AppRequest {
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  params: Record<string, string | undefined>;
}

interface AppResponse {
  status(code: number): unknown;
  header(name: string, value: string): unknown;
  send(body: string): unknown;
}

/** The two platforms spell wildcards differently. Parameters work on both. */
const PARAMETERS = ['queuety1', 'queuety2', 'queuety3'];
const ROUTES = ['', ...PARAMETERS.map((_, last) => `:${PARAMETERS.slice(0, last + 1).join('/:')}`)];

/** A class for each mount, since its path and guards are metadata. It has one method, so no route can miss a guard. */
export function createController({ path, guards, readOnly, decorators }: Required<QueuetyDashboardOptions>): Type {
  @Controller({ path, version: VERSION_NEUTRAL })
  @UseGuards(...guards)
  class QueuetyDashboardController {
    constructor(@Optional() @Inject(RUNTIME) private readonly runtime: Runtime) {
      if (!runtime) throw new QueuetyError('QueuetyDashboardModule needs the queue. Import QueuetyModule.forRoot().');
    }

    // Taking the response keeps the app's interceptors from wrapping or caching a page.
    @All(ROUTES)
    async handle(@Req() { method, url, headers, params }: AppRequest, @Res() response: AppResponse): Promise<void> {
      const route = PARAMETERS.flatMap((name) => params[name] || []);
      const reply = await respond({ method, url, headers, route }, { runtime: this.runtime, readOnly });
      response.status(reply.status);
      for (const [name, value] of Object.entries(reply.headers)) response.header(name, value);
      response.send(reply.body);
    }
  }
  return decorators.reduce((type, decorate) => decorate(type) ?? type, QueuetyDashboardController);
}
