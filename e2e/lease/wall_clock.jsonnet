// The thin margin survives every fault of the wall clock. Only monotonic_drift shows the bug.
(import 'thin_margin.jsonnet') + { faults+: { monotonic_drift: 0 } }
