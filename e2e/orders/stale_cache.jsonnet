(import 'sim.jsonnet') + { bug:: 'stale_cache' }
