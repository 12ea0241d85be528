// One store on one disk, with no faults of its own: add it to a preset.
local sf = import 'seedfall.libsonnet';
{
  flags:: {},
  load:: { 'for': '15s', rate: 12, keys: 30, writes: 0.7, padding: 6000 },

  nodes: { db: { binary: 'server', args: sf.flags($.flags), files: { '/data/.keep': '' } } },
  workload: { binary: 'client', args: sf.flags($.load) + ['db'] },
  history: { model: 'kv' },
  duration: '10m',
  faults+: { until: '15s' },
}
