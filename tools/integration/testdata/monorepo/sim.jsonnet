{
  nodes: { server: { binary: 'server' } },
  workload: { binary: 'client' },
}
