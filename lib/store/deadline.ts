import { showDuration } from '../job/duration.js';
import { QueuetyError } from '../job/errors.js';

/** After a blocked event loop, timers run before the replies that arrived meanwhile are read. */
const REPLY_GRACE_MS = 100;

export class NoAnswerError extends QueuetyError {}

export function withDeadline<T>(promise: Promise<T>, deadlineMs: number, onMissed: () => void): Promise<T> {
  return new Promise((resolve, reject) => {
    const miss = () => {
      onMissed();
      reject(new NoAnswerError(`The database did not answer within ${showDuration(deadlineMs)}.`));
    };
    let timer = setTimeout(() => (timer = setTimeout(miss, REPLY_GRACE_MS)), deadlineMs);
    promise.then(
      (value) => {
        clearTimeout(timer);
        resolve(value);
      },
      (error: Error) => {
        clearTimeout(timer);
        reject(error);
      },
    );
  });
}
