// Kills in the middle of a commit, and power losses in the middle of the next.
(import 'kv/world.libsonnet') + {
  flags+: { rename: true, sync: true },
  load+: { 'for': '5s', rate: 100, padding: 0 },
  faults+: { during_boot: true, kill_per_sec: 3, crash_on_io: 0.05, restart_delay: ['10ms', '50ms'], until: '4s' },
}
