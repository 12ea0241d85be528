// A broker and its clients, with no faults of their own: add them to a preset.
{
  nodes: { broker: { binary: 'broker', files: { '/data/.keep': '' } } },
  workload: { binary: 'client', args: ['broker'] },
  duration: '10m',
  faults+: { until: '15s' },
}
