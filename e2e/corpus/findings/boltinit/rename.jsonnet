// Power losses in the middle of the first writes to the disk.
(import 'kv/world.libsonnet') + {
  flags+: { rename: true },
  load+: { 'for': '2s' },
  faults+: { during_boot: true, crash_on_io: 0.2, torn_writes: true, until: '1s' },
}
