// Clean shutdowns and power losses.
(import 'kv/world.libsonnet') + { faults+: { term_per_sec: 0.3, crash_per_sec: 0.3 } }
