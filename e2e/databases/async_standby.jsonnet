// The client promotes the standby when it cannot reach the primary. Commits that had not reached the standby are lost.
{
  nodes: {
    primary: { binary: 'postgres' },
    // It starts from the same disk as the primary, so it needs no base backup.
    standby: {
      binary: 'postgres',
      args: ['-c', 'primary_conninfo=host=primary user=postgres', '-c', 'wal_retrieve_retry_interval=200ms'],
      files: { '/data/standby.signal': '' },
    },
  },
  workload: { binary: 'client', args: ['failover'] },
  faults: { after_setup: true, partition_per_sec: 1 },
}
