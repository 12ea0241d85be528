// The two ends of a tunnel, with no faults of their own: add them to a preset.
{
  nodes: { entry: { binary: 'tunnel', args: ['exit'] }, exit: { binary: 'tunnel' } },
  workload: { binary: 'client', args: ['entry'] },
  duration: '10m',
  faults+: { until: '15s' },
}
