// A store that is reached over HTTP/2, with no faults of its own: add it to a preset.
(import 'kv/world.libsonnet') + { flags+: { rename: true } }
