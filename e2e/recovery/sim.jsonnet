// A server that is killed now and then, and replays its log.
{
  nodes: { web: { binary: 'recovery' } },
  workload: { binary: 'recovery', args: ['-visit=http://web:8080'] },
  faults: { kill_per_sec: 0.2 },
}
