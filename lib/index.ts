export { Dispatchable } from './dispatch/dispatchable.js';
export type { ItemOptions, JobInstance, JobItem, UniqueOptions } from './dispatch/job-request.js';
export type { PendingBatch } from './dispatch/pending-batch.js';
export type { PendingChain } from './dispatch/pending-chain.js';
export type { PendingJob, PendingJobs } from './dispatch/pending-job.js';
export { QueuetyHandler, QueuetyJob } from './handlers/decorators.js';
export type {
  BatchCallback,
  ChainCallback,
  Handler,
  HandlerConfig,
  HandlerFunction,
  JobName,
  PayloadOf,
  QueuetyJobs,
} from './handlers/handler.js';
export type { JobFilter, Page } from './inspect/job-filter.js';
export type { Backoff, BackoffFunction, StaticBackoff } from './job/backoff.js';
export type { Duration } from './job/duration.js';
export {
  JobBuriedError,
  JobCancelledError,
  LeaseLostError,
  QueuetyError,
  ShutdownError,
  TimeoutError,
  UnrecoverableError,
  WorkerLostError,
} from './job/errors.js';
export type { QueuetyEvent, QueuetyEventName } from './job/events.js';
export type { ContextCarrier, JobContext, KeepsJobsAlive, Middleware } from './job/job-context.js';
export { type AttemptError, type Batch, type FinishedStatus, type Job, JobStatus } from './job/job.js';
export { Priority } from './job/priority.js';
export type { HandlerMetrics, Health, Stats, WorkerInfo } from './job/reports.js';
export type { Schedule, ScheduleOptions } from './job/schedule.js';
export {
  RateLimited,
  ThrottlesExceptions,
  type WindowOptions,
  WithoutOverlapping,
} from './middleware/limit-middleware.js';
export { Timeout } from './middleware/timeout.js';
export { type QueuetyAsyncOptions, QueuetyModule } from './queuety.module.js';
export type { QueuetyOptions } from './queuety.options.js';
export { QueuetyService } from './queuety.service.js';
export { QueuetySchedule } from './schedules/schedule.decorator.js';
export { queuetyMigrations } from './store/migrations/queuety-migrations.js';
export { OnQueuetyEvent } from './telemetry/on-queuety-event.js';
export { type FlushOptions, QueuetyWorker, type StopReason } from './worker/queuety.worker.js';
export type { WorkerOptions } from './worker/worker-options.js';
