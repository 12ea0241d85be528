// Clocks may run 2% fast or slow, which is 100 ms over a lease of five seconds. A margin of 200 ms covers that.
local sf = import 'seedfall.libsonnet';
{
  margin:: '200ms',
  nodes: sf.cluster(['a', 'b'], { binary: 'lease', args: ['-margin=' + $.margin] }),
  workload: { binary: 'lease', args: ['-grant'] },
  faults: { monotonic_drift: 0.02, clock_skew: '1s', clock_drift: 0.1, clock_jump_per_sec: 1 },
}
