// The app that the tests load, written once for both module systems. APP holds its settings as JSON.
const settings = JSON.parse(process.env.APP);

module.exports = function define({ common, typeorm, queuety }) {
  const { Module } = common;
  const { QueuetyHandler, QueuetyModule, UnrecoverableError } = queuety;
  const fs = process.getBuiltinModule('node:fs');
  const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

  const handlers = {
    echo: (payload) => payload,
    pid: () => process.pid,
    fail: () => {
      throw new UnrecoverableError('boom');
    },
    // Runs until the test creates a file.
    hold: async ({ until }, job) => {
      console.log(`holding ${job.id}`);
      while (!fs.existsSync(until)) {
        job.signal.throwIfAborted();
        await sleep(10);
      }
    },
    crash: (_, job) => (job.attempt === 1 ? process.exit(7) : process.pid),
    block: (_, job) => (job.attempt === 1 ? Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0) : process.pid),
  };
  const providers = Object.entries(handlers).map(([name, handle]) => {
    class Handler {
      handle(payload, job) {
        return handle(payload, job);
      }
    }
    QueuetyHandler(name)(Handler);
    return Handler;
  });

  class AppModule {
    constructor() {
      console.log('app constructed');
      // As a cache client would, this keeps the process from ending by itself.
      setInterval(() => undefined, 1_000);
    }
    onModuleInit() {
      console.log('app initialised');
      if (settings.initError) throw new Error(settings.initError);
    }
    onModuleDestroy() {
      console.log('app destroyed');
    }
  }
  const imports = [
    typeorm.TypeOrmModule.forRootAsync({ useFactory: () => settings.typeorm }),
    ...(settings.queuety ? [QueuetyModule.forRoot(settings.queuety)] : []),
  ];
  Module({ imports, providers })(AppModule);
  return AppModule;
};
