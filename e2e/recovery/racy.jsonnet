// The replay forgets the lock. It fails, in the seeds that have a restart.
(import 'sim.jsonnet') + { nodes+: { web+: { args: ['-racy'] } } }
