// PostgreSQL keeps every commit that it acknowledged, through power losses that tear writes and the deaths of its processes.
{
  nodes: { db: { binary: 'postgres' } },
  workload: { binary: 'client', args: ['postgres'] },
  faults: { after_setup: true, crash_per_sec: 0.4, crash_on_io: 0.001, torn_writes: true, child_kill_per_sec: 0.3 },
}
