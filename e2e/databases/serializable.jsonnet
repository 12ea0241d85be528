// PostgreSQL's SERIALIZABLE is serializable.
{
  isolation:: 'serializable',
  nodes: { db: { binary: 'postgres' } },
  workload: { binary: 'client', args: ['append', $.isolation] },
  history: { model: 'list-append', consistency: 'serializable' },
  faults: { after_setup: true, crash_per_sec: 0.3, reset_per_sec: 2 },
}
