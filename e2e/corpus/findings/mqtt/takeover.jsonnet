// Connections that are reset, and goroutines that are held up in code that seldom runs.
(import 'world.libsonnet') + {
  faults+: { reset_per_sec: 1, goroutine_pause_per_sec: 5, aim: 0.9, aim_at: ['rare'], burst: 0.3 },
}
