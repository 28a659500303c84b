import type { Command } from 'commander';
import { type Parser, parseWhole } from '../../job/input.js';
import { stopSignal } from '../stop-signal.js';
import { print } from '../terminal/output.js';
import { type CommonFlags, defineTableCommand, withTables } from './define.js';
import { flag } from './flags.js';

const parsePort: Parser<number> = (value, label) => parseWhole(value, label, [0, 65_535]);

export function addDashboardCommand(program: Command): void {
  defineTableCommand(program, 'dashboard', {
    summary: 'Serve the dashboard to this machine only',
    details: 'It has no login. To reach it from elsewhere, use an SSH tunnel, or mount it in the app behind a guard.',
    examples: ['--url postgres://app@localhost/shop', '--port 4000 --read-only'],
  })
    .addOption(flag('--port <n>', 'the port; 0 picks a free one', parsePort).default(3210))
    .option('--read-only', 'refuse every change')
    .action((flags: CommonFlags & { port: number; readOnly?: boolean }) =>
      withTables(flags, async ({ runtime }) => {
        const { port, readOnly } = flags;
        const { serveDashboard } = await import('../../dashboard/serve.js');
        const server = await serveDashboard(runtime, { port, readOnly });
        const stop = stopSignal();
        print({ data: { url: server.url }, text: () => `The dashboard is at ${server.url} (Ctrl-C stops it)` }, flags);
        await stop;
        await server.close();
      }),
    );
}
