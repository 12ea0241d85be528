local sf = import 'seedfall.libsonnet';
sf.recommended + {
  // The store has no disk, so it must not come back empty.
  nodes: { db: { binary: 'store', args: ['-serializable'], restart: 'never' } },
  workload: { binary: 'client', clients: 4 },
  history: { model: 'list-append', consistency: 'strict-serializable' },
  duration: '2h',  // Once it has lost power, each dial takes two minutes to fail.
}
