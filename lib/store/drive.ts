import { BEGIN, type Operation, type Result, type Statement } from './operation.js';
import { Sql } from './sql.js';

/** The statements that make an operation atomic. */
export interface Bracket {
  begin: string;
  commit: string;
  rollback: string;
}

/** Sends one statement, after `begin` if that is given. */
export type Send = (statement: Statement, begin?: string) => Promise<Result>;

/** Runs an operation on a server, a statement at a time. */
export async function drive<T>(operation: Operation<T>, send: Send, bracket: Bracket | null): Promise<T> {
  let [wanted, begun] = [false, false];
  try {
    let step = operation.next();
    while (!step.done) {
      if (step.value === BEGIN) {
        wanted = true;
        step = operation.next();
        continue;
      }
      const begin = wanted && !begun ? bracket?.begin : undefined;
      begun ||= begin !== undefined;
      step = await send(step.value, begin).then(
        (result) => operation.next(result),
        (error) => operation.throw(error),
      );
    }
    if (begun) await send({ sql: new Sql(bracket!.commit) });
    return step.value;
  } catch (error) {
    try {
      if (begun) await send({ sql: new Sql(bracket!.rollback) });
    } catch {
      // The server has rolled back already, or the connection is gone. The first error says why.
    }
    throw error;
  }
}
