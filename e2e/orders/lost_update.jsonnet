(import 'sim.jsonnet') + { bug:: 'lost_update' }
