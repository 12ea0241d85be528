// Presets and helpers for seedfall configs. docs/config.md describes them.
//
//   local sf = import 'seedfall.libsonnet';
//   local names = sf.names('kv', 3);
//   sf.recommended + {
//     nodes: sf.cluster(names, function(name) { binary: 'server', args: ['-id=' + name, '-peers=' + sf.peers(names, 7000)] }),
//     workload: { binary: 'client', args: [sf.peers(names, 8080, scheme='http')] },
//     faults+: { max_down: sf.minority(names) },
//   }
{
  local sf = self,

  // Sets of faults, to be joined with + and given as `faults`.
  faults: {
    // A correct service survives everything from here to `standard`: it may be unavailable, but never wrong.
    crashes: { crash_per_sec: 0.05, crash_on_io: 0.001, torn_writes: true, kill_per_sec: 0.02, term_per_sec: 0.02 },
    network: {
      partition_per_sec: 0.1,
      one_way_cut_per_sec: 0.02,
      clog_per_sec: 0.05,
      slow_link_per_sec: 0.05,
      reset_per_sec: 0.05,
      short_read: 0.02,
      udp_loss: 0.02,
      udp_duplicate: 0.01,
      udp_reorder: 0.02,
    },
    stalls: { pause_per_sec: 0.02, slow_per_sec: 0.02 },
    standard: self.crashes + self.network + self.stalls,

    // Not every service promises to survive the rest.
    outages: { cluster_crash_per_sec: 0.02, torn_writes: true },
    clocks: { clock_skew: '500ms', clock_drift: 0.0005, clock_jump_per_sec: 0.02 },
    disk_errors: { fsync_eio: 0.002, write_eio: 0.001, read_eio: 0.001, short_write: 0.005, disk_full_per_sec: 0.01 },
    corruption: { bit_rot_per_sec: 0.02, lost_write: 0.0005, misdirected_write: 0.0005 },
    dns: { dns_slow_per_sec: 0.03, dns_fail_per_sec: 0.03 },
    addresses: { new_address_per_sec: 0.02, reused_address_per_sec: 0.02, dns_stale_per_sec: 0.05 },
    requests: { lost_answer: 0.02, lost_request: 0.01, late_request: 0.01, http_error: 0.02 },
    descriptors: { fd_exhaustion_per_sec: 0.02 },
    strict_disk: { fs_model: 'page_independent', strict_dirs: true, torn_writes: true },
  },

  // The best start for a config, with all that a correct service survives: add nodes and a workload. See docs/faults.md.
  recommended: {
    assert std.isObject(self.faults) && 'aim' in self.faults : "`faults:` has replaced all the faults of sf.recommended; to add to them, write `faults+:`",
    faults: sf.faults.standard + {
      crash_per_sec: 0.1,
      kill_per_sec: 0.03,
      partition_per_sec: 0.3,
      one_way_cut_per_sec: 0.05,
      pause_per_sec: 0.05,
      goroutine_pause_per_sec: 0.5,
      oom_per_sec: 0.02,
      blackhole_per_sec: 0.03,
      link_throttle_per_sec: 0.02,
      disk_throttle_per_sec: 0.01,
      disk_hang_per_sec: 0.02,
      during_boot: true,
      aim: 0.6,
      burst: 0.3,
      flap: 0.15,
      long_tail: 0.05,
      calm: 0.3,
    },
    swarm: true,
    preempt: { strategy: 'random' },
  },

  // Latencies, for `faults.latency` or a link.
  latency: {
    datacenter: ['100us', '1ms'],
    region: ['1ms', '5ms'],
    continent: ['20ms', '40ms'],
    world: ['80ms', '150ms'],
  },

  // Generated from the table of faults in package plan.
  local chances = [
    'crash_on_io',
    'fsync_eio',
    'read_eio',
    'write_eio',
    'short_write',
    'lost_write',
    'misdirected_write',
    'short_read',
    'udp_loss',
    'udp_duplicate',
    'udp_reorder',
    'buggify',
    'lost_answer',
    'lost_request',
    'late_request',
    'http_error',
  ],

  // The same faults, `factor` times as often.
  scale(faults, factor):: {
    [key]:
      if faults[key] == null then null
      else if std.endsWith(key, '_per_sec') then faults[key] * factor
      else if std.member(chances, key) then std.min(1, faults[key] * factor)
      else faults[key]
    for key in std.objectFields(faults)
  },

  // names('kv', 3) is ['kv1', 'kv2', 'kv3'].
  names(prefix, count):: [prefix + i for i in std.range(1, count)],

  // Every name but one.
  others(names, name):: [other for other in names if other != name],

  // The most nodes that can be down while a majority is up.
  minority(names)::
    assert std.length(names) >= 3 : 'sf.minority needs at least 3 nodes: with fewer it is 0, which max_down reads as no cap';
    std.floor((std.length(names) - 1) / 2),

  // A node for each name. `node` is an object, a function(name), or a function(name, number) with numbers from 1.
  cluster(names, node):: {
    [names[i]]:
      if !std.isFunction(node) then node
      else if std.length(node) >= 2 then node(names[i], i + 1)
      else node(names[i])
    for i in std.range(0, std.length(names) - 1)
  },

  // address('kv1', 80) is 'kv1:80', and address('kv1', 80, 'http') is 'http://kv1:80'.
  address(name, port, scheme=null):: (if scheme == null then '' else scheme + '://') + name + ':' + port,

  // peers(['a', 'b'], 80) is 'a:80,b:80', and with named=true 'a=a:80,b=b:80'.
  peers(names, port, scheme=null, named=false, separator=',')::
    std.join(separator, [(if named then name + '=' else '') + sf.address(name, port, scheme) for name in names]),

  // flags({ dir: '/data', sync: true }) is ['-dir=/data', '-sync=true']. A list repeats its flag, and null drops it.
  flags(values, dash='-'):: [
    dash + key + '=' + value
    for key in std.objectFields(values)
    for value in (if std.isArray(values[key]) then values[key] else [values[key]])
    if value != null
  ],

  // An entry of `links`.
  link(from, to, latency):: { from: from, to: to, latency: latency },

  // An entry of `redundant`: the same path on each of some nodes.
  replicas(names, path, block=null):: { copies: [{ node: name, path: path } for name in names], block: block },

  // Entries of `admin`.
  rolling_restart(names, at, gap='1s', binary=null, args=null)::
    { at: at, do: 'restart', nodes: names, gap: gap, binary: binary, args: args },
  signal(names, at, signal):: { at: at, do: 'signal', nodes: names, signal: signal },
  add(names, at, gap='0s'):: { at: at, do: 'add', nodes: names, gap: gap },
  remove(names, at, gap='0s'):: { at: at, do: 'remove', nodes: names, gap: gap },
  replace_disk(names, at, gap='1s'):: { at: at, do: 'replace_disk', nodes: names, gap: gap },
}
