// The config of a Go test that has none of its own.
{
  workload: { binary: 'test' },
  preempt: { strategy: 'random' },
  duration: '1h',
  limits: { busy: '1m' },
}
