// Power losses that may keep part of a write.
(import 'kv/world.libsonnet') + { faults+: { crash_per_sec: 0.1, crash_on_io: 0.01, torn_writes: true } }
