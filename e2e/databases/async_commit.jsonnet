// PostgreSQL acknowledges a commit before its log is on disk. A power loss takes the last few.
(import 'postgres.jsonnet') + { nodes+: { db+: { args: ['-c', 'synchronous_commit=off'] } } }
