// Members that are restarted during long partitions, and stop without leaving the cluster.
(import 'world.libsonnet') + {
  flags+: { leave: false },
  faults+: {
    term_per_sec: 0.01,
    restart_delay: ['20s', '40s'],
    partition_per_sec: 0.015,
    partition_duration: '2m',
    partition_shapes: ['halves'],
  },
}
