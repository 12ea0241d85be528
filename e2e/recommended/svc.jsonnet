local sf = import 'seedfall.libsonnet';
sf.recommended + {
  nodes: { db: { binary: 'server', args: ['-dir=/data'] } },
  workload: { binary: 'client', args: ['-url=http://db:8080'] },
}
