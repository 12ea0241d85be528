// A link that is often a little slower than the client allows.
(import 'kv/world.libsonnet') + { faults+: { slow_link_per_sec: 1, slow_link_latency: ['300ms', '700ms'] } }
