process.on('disconnect', () => process.exit(1));

process.on('message', async ({ id, task, args }) => {
  try {
    const [file, name] = task.split('#');
    const module = await import(`../workloads/${file}.js`);
    process.send({ id, value: await module[name](...args) });
  } catch (error) {
    process.send({ id, error: { message: error?.message ?? String(error), stack: error?.stack } });
  }
});
