local sf = import 'seedfall.libsonnet';
sf.recommended + {
  nodes: { web: { binary: 'recovery' } },
  workload: { binary: 'recovery', args: ['-visit=http://web:8080'] },
  duration: '2m',  // Each of its 100 requests may time out.
}
