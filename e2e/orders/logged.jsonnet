// The databases keep their own records of what they are asked, to compare with `replay --requests`.
(import 'sim.jsonnet') + {
  nodes+: {
    db+: { args: ['-c', 'log_statement=all'] },
    cache+: { args: ['--appendonly', 'yes', '--appendfsync', 'always'] },
  },
  faults+: { short_read: 0.2, kill_per_sec: 0.1 },
}
