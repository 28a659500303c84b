import { expect, test } from '@jest/globals';
import { getDataSourceToken, TypeOrmModule } from '@nestjs/typeorm';
import { boot } from '../support/app.js';
import { createDatabase, createTables, onEngines, optionsFor } from '../support/database.js';
import { expectWatchdogToConnect } from './support/blocking.js';
import { createCertificate, startMysqlTls, startPgBouncer } from './support/servers.js';
import { problemsIn, takeTour, tourApp } from './support/tour.js';

async function tour(settings) {
  const booted = await boot({ ...tourApp, ...settings });
  await takeTour(booted);
  expect(problemsIn(booted.logs)).toEqual([]);
  return booted;
}

test('a named data source holds the jobs, and the default one is left alone', async () => {
  const { app } = await tour({
    imports: [TypeOrmModule.forRoot(optionsFor('sqlite::memory:'))],
    typeorm: { name: 'jobs' },
    options: { ...tourApp.options, dataSource: 'jobs' },
  });
  expect(await app.get(getDataSourceToken()).query('SELECT name FROM sqlite_master')).toEqual([]);
});

onEngines('postgres', 'mysql').describe('with a replica that never catches up', () => {
  async function replicated() {
    const tables = await createTables();
    const replica = await boot({ tables: { ...tables, url: await createDatabase() } });
    const replication = { master: { url: tables.url }, slaves: [{ url: replica.tables.url }] };
    return { tables, replica, typeorm: { url: undefined, replication } };
  }

  test('the results are the same as with none', async () => {
    const { tables, typeorm, replica } = await replicated();
    const { dataSource } = await tour({ tables, typeorm });
    expect(await replica.queuety.list()).toEqual([]);
    // The app's own reads do go to the replica.
    const history = dataSource.createQueryBuilder().select('id').from(`${tables.tablePrefix}history`, 'history');
    expect(await history.getRawMany()).toEqual([]);
  });

  test('the watchdog renews on the primary', async () => {
    const { tables, typeorm } = await replicated();
    await expectWatchdogToConnect(tables, typeorm);
  });
});

onEngines('postgres').describe("with schema: 'app' through PgBouncer in transaction mode", () => {
  test('everything works, and in that schema', async () => {
    const tables = await createTables();
    const { query } = await tour({ tables, typeorm: { ...(await startPgBouncer(tables.url)), schema: 'app' } });
    const schemas = await query(
      "SELECT DISTINCT schemaname FROM pg_tables WHERE starts_with(tablename, '" + tables.tablePrefix + "')",
    );
    expect(schemas).toEqual([{ schemaname: 'app' }]);
  });

  test('nothing is left in the sessions that the app shares', async () => {
    const tables = await createTables();
    const { query } = await tour({ tables, typeorm: { ...(await startPgBouncer(tables.url)), schema: 'app' } });
    const state =
      "SELECT current_setting('enable_seqscan') AS scans, (SELECT count(*)::int FROM pg_prepared_statements) AS plans FROM pg_sleep(0.1)";
    const sessions = await Promise.all(Array.from({ length: 10 }, () => query(state)));
    expect(sessions).toEqual(Array(10).fill([{ scans: 'on', plans: 0 }]));
  });

  test('several apps boot at once, and each job runs once', async () => {
    const tables = await createTables();
    const typeorm = { ...(await startPgBouncer(tables.url)), schema: 'app' };
    const ran = [];
    const settings = {
      tables,
      typeorm,
      options: tourApp.options,
      handlers: { note: (number) => void ran.push(number) },
    };
    const [{ queuety }] = await Promise.all([boot(settings), boot(settings), boot(settings)]);
    const numbers = Array.from({ length: 300 }, (_, number) => number);

    const ids = await Promise.all(numbers.map((number) => queuety.dispatch('note', number)));
    await Promise.all(ids.map((id) => queuety.result(id, { timeout: 30 })));

    expect(ran.sort((a, b) => a - b)).toEqual(numbers);
  });
});

onEngines('postgres').describe('with TLS, a client certificate and a password function', () => {
  async function secured() {
    const [tables, certificate] = [await createTables(), createCertificate()];
    const { password, ...address } = await startPgBouncer(tables.url, certificate);
    return { tables, typeorm: { ...address, schema: 'app', ssl: certificate.ssl, password: async () => password } };
  }

  test('everything works', async () => void (await tour(await secured())));

  test('the watchdog connects the same way', async () => {
    const { tables, typeorm } = await secured();
    await expectWatchdogToConnect(tables, typeorm);
  });

  test('this server does insist on each of them', async () => {
    const { tables, typeorm } = await secured();
    const bootWith = (changes) => boot({ tables, typeorm: { ...typeorm, ...changes } });
    await expect(bootWith({ ssl: false })).rejects.toThrow(/SSL required/);
    await expect(bootWith({ password: () => 'wrong' })).rejects.toThrow(/authentication failed/);
  });
});

onEngines('mysql').describe('with TLS and a client certificate', () => {
  async function secured() {
    const [tables, certificate] = [await createTables(), createCertificate()];
    return { tables, typeorm: { ...(await startMysqlTls(tables.url, certificate)), ssl: certificate.ssl } };
  }

  test('everything works', async () => void (await tour(await secured())));

  test('the watchdog connects the same way', async () => {
    const { tables, typeorm } = await secured();
    await expectWatchdogToConnect(tables, typeorm);
  });

  test('this server does insist on TLS', async () => {
    const { tables, typeorm } = await secured();
    await expect(boot({ tables, typeorm: { ...typeorm, ssl: undefined } })).rejects.toThrow(
      /Connection lost|ECONNRESET/,
    );
  });
});
