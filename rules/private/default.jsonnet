// The config of a seedfall_test that has binaries and no config of its own. The macro fills in the two values below.
local sf = import 'seedfall.libsonnet';
local workload = 'WORKLOAD', binaries = { HOST: 'BINARY' };
{
  nodes: { [host]: { binary: binaries[host] } for host in std.objectFields(binaries) },
  workload: { binary: workload },
  faults: sf.faults.standard + { until: '30s' },
  swarm: true,
  preempt: { strategy: 'random' },
  duration: '1h',
  limits: { busy: '1m' },
}
