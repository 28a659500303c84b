export type { DispatchedBatch, DispatchedJob } from './fake-outbox.js';
export { QueuetyFake } from './queuety.fake.js';
