// Connections that are reset.
(import 'world.libsonnet') + { faults+: { reset_per_sec: 1 } }
