// A margin of 20 ms covers the network's delay, but not a slow oscillator. It fails.
(import 'sim.jsonnet') + { margin:: '20ms' }
