import { bootApp, handler } from '../support/app.js';

export async function open(database, { handle = () => {}, concurrency }) {
  const { queuety, worker } = await bootApp(database, { providers: [handler('bench', handle)] });

  return {
    dispatch: (payload) => queuety.dispatch('bench', payload),
    batch: (payloads) => queuety.batch(payloads.map((payload) => ({ handler: 'bench', payload }))),
    start: () => worker.start({ concurrency }),
    settle: () => worker.stop(),
    async waiting() {
      const { pending, processing } = await queuety.stats();
      return pending + processing;
    },
    completed: async () => (await queuety.stats()).completed,
  };
}
