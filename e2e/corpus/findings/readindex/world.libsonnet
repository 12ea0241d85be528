// Three nodes of etcd's raft library, with no faults of their own: add them to a preset.
local sf = import 'seedfall.libsonnet';
local names = sf.names('kv', 3);
{
  nodes: sf.cluster(names, { binary: 'server', args: ['-file=/tmp/raft.log'] + names }),
  workload: { binary: 'client', args: sf.flags({ 'for': '20s', rate: 100, keys: 5, writes: 0.3 }) + names },
  history: { model: 'kv' },
  duration: '5m',
  faults+: { max_down: sf.minority(names), until: '20s' },
}
