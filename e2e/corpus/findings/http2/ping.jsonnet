// Connections that a NAT forgets, and a client that pings a silent one.
(import 'world.libsonnet') + { load+: { ping: '30s' }, faults+: { blackhole_per_sec: 0.1 } }
