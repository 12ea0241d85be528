// Two copies of an order service, on PostgreSQL and Redis.
local sf = import 'seedfall.libsonnet';
local apis = sf.names('api', 2);
{
  bug:: null,
  nodes: sf.cluster(apis, { binary: 'server', args: sf.flags({ bug: $.bug }) }) + {
    db: { binary: 'postgres', faults: { child_kill_per_sec: 0.1 } },
    cache: { binary: 'redis' },
  },
  workload: { binary: 'client', args: [sf.address(api, 8080, 'http') for api in apis] },
  faults: { after_setup: true, crash_per_sec: 0.05, torn_writes: true, partition_per_sec: 0.1, reset_per_sec: 3 },
}
