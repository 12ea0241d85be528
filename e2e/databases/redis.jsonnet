// Redis keeps every write that it acknowledged, if it syncs its log before each answer.
{
  appendfsync:: 'always',
  nodes: { db: { binary: 'redis', args: ['--appendonly', 'yes', '--appendfsync', $.appendfsync] } },
  workload: { binary: 'client', args: ['redis'] },
  faults: { after_setup: true, crash_per_sec: 0.4, crash_on_io: 0.001, torn_writes: true },
}
