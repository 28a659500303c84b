import type * as OpenTelemetry from '@opentelemetry/api';
import type { TraceHeaders, Tracer } from '../job/telemetry.js';
import { requireOpenTelemetry } from './optional-peers.cjs';

/** Where `@opentelemetry/api` keeps what an SDK has registered. */
const REGISTERED = Symbol.for('opentelemetry.js.api.1');

/** A tracer, if the app has registered an OpenTelemetry tracer provider. Nothing is loaded otherwise. */
export function loadTracer(): Tracer | undefined {
  if (!(globalThis as { [REGISTERED]?: { trace?: unknown } })[REGISTERED]?.trace) return undefined;
  const api = requireOpenTelemetry() as typeof OpenTelemetry | undefined;
  // It is missing where the provider came from an agent that has a copy of its own.
  return api && createTracer(api);
}

function createTracer({
  trace,
  context,
  propagation,
  ROOT_CONTEXT,
  SpanKind,
  SpanStatusCode,
}: typeof OpenTelemetry): Tracer {
  const tracer = trace.getTracer('nestjs-queuety');
  const end = (span: OpenTelemetry.Span, error?: Error) => {
    if (error) {
      span.recordException(error);
      span.setAttribute('error.type', error.name).setStatus({ code: SpanStatusCode.ERROR, message: error.message });
    }
    span.end();
  };
  return {
    async dispatch(jobs, send) {
      const handler = jobs.every((job) => job.handler === jobs[0]!.handler) ? jobs[0]?.handler : undefined;
      const attributes = {
        'messaging.system': 'queuety',
        'messaging.operation.type': 'send',
        'messaging.batch.message_count': jobs.length === 1 ? undefined : jobs.length,
        'queuety.handler': handler,
      };
      const span = tracer.startSpan(`send ${handler ?? 'jobs'}`, { kind: SpanKind.PRODUCER, attributes });
      const headers: TraceHeaders = {};
      propagation.inject(trace.setSpan(context.active(), span), headers);
      try {
        const sent = await send(headers);
        if (typeof sent === 'number') span.setAttribute('messaging.message.id', String(sent));
        end(span);
        return sent;
      } catch (error) {
        end(span, error as Error);
        throw error;
      }
    },

    attempt(job, headers, run) {
      const parent = propagation.extract(ROOT_CONTEXT, headers ?? {});
      const dispatch = trace.getSpanContext(parent);
      const attributes = {
        'messaging.system': 'queuety',
        'messaging.operation.type': 'process',
        'messaging.destination.name': job.queue,
        'messaging.message.id': String(job.id),
        'queuety.handler': job.handler,
        'queuety.attempt': job.attempt,
      };
      const options = { kind: SpanKind.CONSUMER, attributes, links: dispatch ? [{ context: dispatch }] : [] };
      return tracer.startActiveSpan(`process ${job.handler}`, options, parent, (span) =>
        run((error) => end(span, error)),
      );
    },
  };
}
