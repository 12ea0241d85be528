// Two copies of an order service, on PostgreSQL and Redis, with a stand-in for a payment API.
local sf = import 'seedfall.libsonnet';
local apis = sf.names('api', 2);
{
  bug:: null,
  flags:: {},
  nodes: sf.cluster(apis, { binary: 'server', args: sf.flags($.flags { bug: $.bug }) }) + {
    db: { binary: 'postgres', faults: { child_kill_per_sec: 0.1 } },
    cache: { binary: 'redis' },
    'api.example.com': { binary: 'payments', reliable: true },
  },
  workload: { binary: 'client', args: [sf.address(api, 8080, 'http') for api in apis] },
  faults: sf.faults.requests + { after_setup: true, crash_per_sec: 0.05, torn_writes: true, partition_per_sec: 0.1, reset_per_sec: 3 },
  fail_on: { handler_panic: true, bad_shutdown: true, crash_loop: true },
}
