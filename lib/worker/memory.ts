const NEAR = 0.9;

/** How the process's resident memory stands against the worker's own limit and its container's. */
export class MemoryGauge {
  private readonly nearBytes: number;

  constructor(private readonly maxBytes: number) {
    this.nearBytes = NEAR * Math.min(maxBytes, process.constrainedMemory() || Infinity);
  }

  read(): 'fine' | 'near' | 'reached' {
    // With no limit, a container reports the largest number there is.
    if (this.nearBytes > Number.MAX_SAFE_INTEGER) return 'fine';
    const bytes = process.memoryUsage.rss();
    return bytes >= this.maxBytes ? 'reached' : bytes >= this.nearBytes ? 'near' : 'fine';
  }
}
