local sf = import 'seedfall.libsonnet';
local names = sf.names('kv', 3);
sf.recommended + {
  nodes: sf.cluster(names, function(name) {
    binary: 'server',
    args: sf.flags({ dir: '/data', peers: std.join(',', names), name: name }),
  }),
  workload: { binary: 'client', args: ['-url=' + sf.peers(names, 8080, scheme='http')], clients: 3 },
  history: { model: 'kv' },
  duration: '2m',
}
