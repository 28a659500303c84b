import { ConsoleLogger } from '@nestjs/common';
import { hidePasswords } from '../failure.js';

const BOOT_CHATTER = new Set<unknown>(['NestFactory', 'InstanceLoader']);

/** Nest's own logger, without the list of modules and without the stack traces of a boot that fails. */
export class CommandLogger extends ConsoleLogger {
  isBooting = true;

  constructor(private readonly isVerbose = false) {
    super({ logLevels: isVerbose ? ['verbose'] : ['log'], colors: process.stdout.hasColors?.() ?? false });
  }

  override log(message: unknown, ...rest: unknown[]): void {
    if (this.isVerbose || !BOOT_CHATTER.has(rest.at(-1))) super.log(message, ...rest);
  }

  override error(message: unknown, ...rest: unknown[]): void {
    const context = this.isBooting && rest.at(-1);
    // What ends the boot is thrown too, and is reported then.
    if (context === 'ExceptionHandler') return;
    if (context !== 'TypeOrmModule') super.error(message, ...rest);
    else if (String(message).includes('Retrying')) this.warn(hidePasswords(String(message)), context);
  }
}
