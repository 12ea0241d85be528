(import 'sim.jsonnet') + { bug:: 'double_charge' }
