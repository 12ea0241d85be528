// The primary acknowledges only what the standby has, so a failover loses nothing.
(import 'async_standby.jsonnet') + { nodes+: { primary+: { args: ['-c', 'synchronous_standby_names=*'] } } }
