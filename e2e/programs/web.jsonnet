// A Python script uploads to nginx, whose processes are killed. nginx does not sync what it stores, so there is no power loss.
{
  nodes: { web: { binary: 'nginx' } },
  workload: { binary: 'python', args: ['http://web:8080'] },
  faults: { kill_per_sec: 0.3, child_kill_per_sec: 1, partition_per_sec: 0.1 },
}
