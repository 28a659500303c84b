import { settlesWithin } from '../../job/waiting.js';
import type { Result, Statement } from '../operation.js';
import { IDLE_TRANSACTION_SECONDS, type SendState } from '../server-database.js';
import { sql } from '../sql.js';
import type { PgClient, PgQuery, PgResult } from './pg.js';

// The queue's tables change size faster than their statistics, so every plan is held to the indexes.
const PLANNER = ['enable_seqscan = off', 'enable_bitmapscan = off', 'jit = off'];
const LIMITS = ['lock_timeout = 250', `idle_in_transaction_session_timeout = '${IDLE_TRANSACTION_SECONDS}s'`];

const set = (scope: string, settings: string[]) => settings.map((setting) => `SET ${scope} ${setting}`).join('; ');

/** Behind a pooler nothing may be kept in the session, so the settings go with each statement or transaction. */
const EACH_TIME = `SET TRANSACTION ISOLATION LEVEL READ COMMITTED; ${set('LOCAL', PLANNER)}`;
const ONCE = set('SESSION', [
  ...PLANNER,
  "default_transaction_isolation = 'read committed'",
  'plan_cache_mode = force_generic_plan',
]);

export const BEGIN = `BEGIN; ${set('LOCAL', LIMITS)}`;

export const NOTIFY_WAIT_MS = 2_000;

/** Each kept plan costs every connection some memory. */
const MAX_KEPT_PLANS = 100;

/** int8, int2, int4 and numeric. The app's own type parsers must not change what we read. */
const NUMBER_TYPES = new Set([20, 21, 23, 1700]);
const asText = (text: string) => text;
const types = { getTypeParser: (oid: number) => (NUMBER_TYPES.has(oid) ? Number : asText) };

/** Sends statements in as few round trips, and with as little planning, as each connection allows. */
export class PostgresSender {
  /** For each of our own connections, whether it leads straight to a server process, which it then has to itself. */
  private readonly isDirect = new WeakMap<PgClient, boolean>();
  /** By the statement's text. */
  private readonly keptPlans = new Map<string, { name: string; text: string }>();

  constructor(private readonly channel: string) {}

  notification(message: string): Statement {
    return { sql: sql`SELECT pg_notify(${this.channel}, ${message})`, keepsPlan: true };
  }

  async send(client: PgClient, statement: Statement, { own, open, begin, onSent }: SendState): Promise<Result> {
    const isDirect = own && (this.isDirect.get(client) ?? (await this.setUp(client)));
    const query = (isDirect && statement.keepsPlan && this.withKeptPlan(statement)) || plannedAnew(statement);
    const needsSettings = own && !isDirect && !open;
    const opening = begin && needsSettings ? `${begin}; ${EACH_TIME}` : begin;
    // Only a statement with no parameters can share its round trip with others.
    if (!query.name && query.values!.length === 0 && (opening || needsSettings))
      query.text = `${opening ?? EACH_TIME}; ${query.text}`;
    else if (opening) await client.query(opening);
    const sending = client.query(query);
    if (isDirect && !open && !begin) onSent?.((message) => this.notifyBehind(client, message));
    const results = await sending;
    const { rows, rowCount } = Array.isArray(results) ? results.at(-1)! : results;
    return { rows, affected: rowCount ?? 0, insertId: 0 };
  }

  private async notifyBehind(client: PgClient, message: string): Promise<void> {
    await settlesWithin(this.send(client, this.notification(message), { own: true, open: false }), NOTIFY_WAIT_MS);
  }

  private async setUp(client: PgClient): Promise<boolean> {
    // A pooler answers the login itself, and so makes up a process id.
    const { rows } = (await client.query({ text: 'SELECT pg_backend_pid() AS pid', types })) as PgResult;
    const isDirect = (rows[0] as { pid: number }).pid === client.processID;
    if (isDirect) await client.query(ONCE);
    this.isDirect.set(client, isDirect);
    return isDirect;
  }

  private withKeptPlan({ sql }: Statement): PgQuery | undefined {
    let plan = this.keptPlans.get(sql.text);
    if (!plan && this.keptPlans.size < MAX_KEPT_PLANS) {
      const text = sql.render((value, index) => `$${index + 1}::${typeof value === 'number' ? 'int8' : 'text'}`);
      this.keptPlans.set(sql.text, (plan = { name: `queuety_${this.keptPlans.size}`, text }));
    }
    return plan && { name: plan.name, text: plan.text, values: sql.parameters, types };
  }
}

function plannedAnew({ sql }: Statement): PgQuery {
  const values: string[] = [];
  const text = sql.render((value) => (typeof value === 'number' ? String(value) : `$${values.push(value)}::text`));
  return { text, values, types };
}
