// PostgreSQL never syncs. A power loss takes commits, or leaves a database that cannot start.
(import 'postgres.jsonnet') + { nodes+: { db+: { args: ['-c', 'fsync=off'] } } }
