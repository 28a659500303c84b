import { clearLine, cursorTo } from 'node:readline';

const REDRAW_MS = 200;

/** On a terminal, keeps one line on stderr up to date while `work` runs. Elsewhere it prints nothing. */
export async function withProgress<T>(describe: () => string | Promise<string>, work: () => Promise<T>): Promise<T> {
  const { stderr } = process;
  if (!stderr.isTTY || process.env.TERM === 'dumb') return work();
  const startedAt = performance.now();
  const write = stderr.write.bind(stderr);
  let [isShown, isDone] = [false, false];
  const erase = () => {
    if (!isShown) return;
    isShown = false;
    cursorTo(stderr, 0);
    clearLine(stderr, 0);
  };
  const draw = async () => {
    const text = await describe();
    if (isDone) return;
    erase();
    const line = `${text} (${Math.floor((performance.now() - startedAt) / 1000)}s)`;
    write(line.slice(0, (stderr.columns || 80) - 1));
    isShown = true;
    setTimeout(redraw, REDRAW_MS);
  };
  // If the database has failed, the work itself will say so.
  const redraw = () => void (isDone || draw().catch(() => undefined));
  // A log line takes the place of the progress line, which is then drawn below it.
  stderr.write = ((...args: Parameters<typeof write>) => (erase(), write(...args))) as typeof write;
  try {
    // The work starts first, so that a signal which comes during the first drawing finds something to stop.
    return (await Promise.all([work(), draw().catch(() => undefined)]))[0];
  } finally {
    isDone = true;
    erase();
    stderr.write = write;
  }
}
