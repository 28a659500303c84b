import { ambient } from '../handlers/ambient.js';
import { inlineContext } from '../handlers/inline-context.js';
import type { Registration } from '../handlers/registration.js';
import { checkPayload } from '../handlers/settings.js';
import { QueuetyError } from '../job/errors.js';
import type { JobContext } from '../job/job-context.js';
import { decode } from '../job/payload.js';
import type { Store } from '../store/store.js';
import type { JobRequest } from './job-request.js';

/** Calls a handler with no stored job. It gets the payload as a worker would: encoded, decoded and checked. */
export async function runInline(
  request: JobRequest,
  registration: Registration | undefined,
  store: Store,
): Promise<unknown> {
  const { handler, instance } = request;
  if (!registration)
    throw new QueuetyError(
      `This process has no handler named '${handler}'. List it in a module's providers, or use dispatch().`,
    );
  const { schema, queue } = instance?.settings ?? registration.settings;
  let payload = decode(request.payload);
  if (schema) payload = await checkPayload(schema, payload, { handler, ErrorType: QueuetyError });
  const commit: JobContext['commit'] = (work) =>
    store.database.transaction(async (manager) => await ambient.commit.run(manager, work, manager));
  const job = inlineContext(handler, { payload, commit, ...(queue && { queue }) });
  return await (await registration.bind(job, instance?.options ?? {})).handle(payload, job);
}
