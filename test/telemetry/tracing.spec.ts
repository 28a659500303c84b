import { beforeEach, expect, test } from '@jest/globals';
import { SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-node';
import { boot } from '../support/app.js';
import { failOnce, items, succeed } from '../support/jobs.js';
import { sleep } from '../support/waiting.js';

const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();

const inSpan = (name, work) =>
  trace.getTracer('app').startActiveSpan(name, (span) => Promise.resolve(work()).finally(() => span.end()));
const spans = (name) => exporter.getFinishedSpans().filter((span) => span.name === name);
const idOf = (span) => span.spanContext().spanId;

beforeEach(() => exporter.reset());

test("each attempt, in any app, is linked to its dispatch and is the parent of its handler's spans", async () => {
  const work = (payload, job) =>
    sleep(1)
      .then(() => inSpan('query', succeed))
      .then(() => failOnce(payload, job));
  const { queuety, tables } = await boot();
  const { worker } = await boot({ tables, handlers: { work } });
  const id = await inSpan('request', () => queuety.dispatch('work', 'secret').onQueue('q'));
  await worker.flush({ ignoreDelays: true });

  const [[request], [send], attempts] = ['request', 'send work', 'process work'].map(spans);
  expect(send).toMatchObject({ kind: SpanKind.PRODUCER, parentSpanContext: { spanId: idOf(request) } });
  expect(attempts).toMatchObject(
    [SpanStatusCode.ERROR, SpanStatusCode.UNSET].map((code, index) => ({
      kind: SpanKind.CONSUMER,
      status: { code },
      links: [{ context: { spanId: idOf(send), traceId: request.spanContext().traceId } }],
      attributes: {
        'messaging.message.id': String(id),
        'messaging.destination.name': 'q',
        'queuety.attempt': index + 1,
      },
    })),
  );
  expect(spans('query').map((span) => span.parentSpanContext.spanId)).toEqual(attempts.map(idOf));
  expect(JSON.stringify(exporter.getFinishedSpans().map((span) => span.attributes))).not.toContain('secret');
});

test('dispatches that share one insert keep their own traces, and still count as equal for unique()', async () => {
  const traceId = () => trace.getActiveSpan().spanContext().traceId;
  const { queuety, worker } = await boot({ handlers: { traceId } });
  const send = (payload) =>
    inSpan('request', async () => [traceId(), await queuety.dispatch('traceId', payload).unique()]);
  const sent = await Promise.all([1, 2, 3].map(send));
  expect((await send(1))[1]).toBe(sent[0][1]);
  await worker.flush();
  for (const [expected, id] of sent) expect(await queuety.result(id)).toBe(expected);
});

test('a batch has one span, and a refused dispatch is an error', async () => {
  const { queuety } = await boot();
  await queuety.batch(items('many', 3));
  await expect(queuety.dispatch('orphan').after(404)).rejects.toThrow('404');
  expect(spans('send many')).toMatchObject([{ attributes: { 'messaging.batch.message_count': 3 } }]);
  expect(spans('send orphan')).toMatchObject([{ status: { code: SpanStatusCode.ERROR } }]);
});
