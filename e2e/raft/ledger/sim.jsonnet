// Three nodes that keep all in memory, for a short run with few partitions. long.jsonnet is the better test.
local sf = import 'seedfall.libsonnet';
local names = sf.names('n', 3);

{
  seconds:: 2,
  flags:: { peers: std.join(',', names) },

  nodes: sf.cluster(names, function(name) { binary: 'ledger', args: sf.flags($.flags { name: name }) }),
  workload: { binary: 'ledger', args: ['-wait=%gs' % $.seconds] },
  faults: {
    latency: { min: '2ms', max: '6ms' },
    partition_per_sec: 0.05,
    partition_duration: { min: '100ms', max: '700ms' },
    partition_shapes: ['one_node'],
  },
}
