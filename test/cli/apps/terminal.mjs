// Preloaded, so that the command takes its piped stderr for a terminal.
process.stderr.isTTY = true;
