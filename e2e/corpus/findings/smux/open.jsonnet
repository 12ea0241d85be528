// Goroutines that are held up for a moment.
(import 'world.libsonnet') + { faults+: { goroutine_pause_per_sec: 10, goroutine_pause_duration: ['1ms', '50ms'] } }
