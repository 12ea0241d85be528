// Five members, with no faults of their own: add them to a preset.
local sf = import 'seedfall.libsonnet';
local names = sf.names('member', 5);
{
  flags:: {},

  nodes: sf.cluster(names, { binary: 'server', args: sf.flags($.flags) + names }),
  workload: { binary: 'client', args: names },
  duration: '15m',
  faults+: { until: '2m' },
}
