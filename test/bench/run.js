// Nothing is imported before this check: on an older Node the peers crash as they load.
if (Number.parseInt(process.versions.node, 10) < 24) {
  console.error(`The benchmark's peers need Node 24 or later, and this is ${process.version}. Run it on a newer Node.`);
  process.exit(2);
}

const { main } = await import('./harness/main.js');
process.exitCode = await main(process.argv.slice(2));
