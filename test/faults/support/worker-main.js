import { setTimeout as sleep } from 'node:timers/promises';
import { startApp } from './app.js';
import { serve } from './app-process.js';
import { handlers, releases } from './handlers.js';
import { Journal } from './journal.js';

const setup = JSON.parse(process.argv[2]);
const journal = new Journal(setup.journal, setup.name);
let tools;

serve({
  loaded: () => true,
  async boot() {
    tools = await startApp(setup, { journal, handlers });
    tools.app.enableShutdownHooks();
  },
  release: (id, ending) => releases.emit(String(id), ending),
  health: () => tools.queuety.health(),
  close: () => tools.app.close(),

  /** Stops between two turns of the event loop, so never inside one of the queue's SQLite transactions. */
  freeze: () => void setImmediate(() => process.kill(process.pid, 'SIGSTOP')),

  /** Stops with all of the next transaction on the app's data source written, and its commit not sent. */
  freezeBeforeCommit() {
    const beforeTransactionCommit = () => {
      journal.record('frozen');
      process.kill(process.pid, 'SIGSTOP');
    };
    tools.dataSource.subscribers.push({ beforeTransactionCommit });
  },

  /** Dispatches from several callers at once. Every fifth job is dispatched in a transaction of the app's. */
  async produce({ handler, count, callers }) {
    const { queuety, dataSource } = tools;
    const ids = [];
    let next = 0;
    const inTransaction = async (manager) => {
      await manager.insert('Note', { text: 'produced' });
      return queuety.dispatch(handler).using(manager);
    };
    const caller = async () => {
      while (next < count) {
        ids.push(await (next++ % 5 === 0 ? dataSource.transaction(inTransaction) : queuety.dispatch(handler)));
        await sleep(2);
      }
    };
    await Promise.all(Array.from({ length: callers }, caller));
    return ids;
  },
});
