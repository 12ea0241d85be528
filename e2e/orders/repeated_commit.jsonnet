(import 'sim.jsonnet') + { bug:: 'repeated_commit' }
