// Three raft nodes, with no faults of their own: add them to a preset. `finally` runs once faults have stopped.
local sf = import 'seedfall.libsonnet';
local names = sf.names('n', 3);
{
  nodes: sf.cluster(names, function(name) { binary: 'chain', args: ['node', name] + names }),
  workload: { binary: 'chain', args: ['load', '20s'] + names },
  finally: { binary: 'chain', args: ['audit'] + names },
}
