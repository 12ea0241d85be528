//go:build linux

package main

import (
	"cmp"
	"regexp"
)

// bug is a row of the benchmark. docs/findings.md describes each.
type bug struct {
	name string
	// test has the programs. Its own config and seeds are not used.
	test string
	// world is a config with no faults of its own, and settings are fields to add to it.
	world, settings string
	// pattern matches the message of a failure that is this bug.
	pattern *regexp.Regexp
	control control
}

// control is what differs in a version without the bug.
type control struct{ test, settings string }

func (b bug) fixed() bug {
	b.test, b.settings = cmp.Or(b.control.test, b.test), cmp.Or(b.control.settings, b.settings)
	return b
}

const store = "kv/world.libsonnet"

var re = regexp.MustCompile

var bugs = []bug{
	{
		name: "tidwall-wal", test: "findings/wal:torn_test", world: store, pattern: re(`log corrupt`),
		control: control{settings: "faults+: { torn_writes: false }"},
	},
	{
		name: "buntdb", test: "findings/buntdb:shrink_test", world: store, pattern: re(`not linearizable`),
		control: control{settings: "flags+: { shrink: false }"},
	},
	{
		name: "goleveldb", test: "findings/manifest:v100_test", world: store, pattern: re(`manifest corrupted`),
		control: control{test: "leveldb:seedfall_test"},
	},
	{
		name: "badger", test: "badger:open_once_test", world: store, pattern: re(`Create a new file`),
		control: control{settings: "nodes+: { db+: { expected_exits: [3] } }"},
	},
	{
		name: "bbolt-init", test: "findings/boltinit:in_place_test", world: store, pattern: re(`cannot open the store|^panic|^fatal`),
		control: control{settings: "flags+: { rename: true }"},
	},
	{
		name: "bbolt-kill", test: "findings/boltinit:unsynced_test", world: store, settings: "flags+: { rename: true, sync: false }",
		pattern: re(`cannot open the store|^panic|^fatal|not linearizable`), control: control{settings: "flags+: { rename: true }"},
	},
	{
		name: "pogreb-close", test: "findings/pogreb:close_test", world: store, pattern: re(`cannot open the store`),
		control: control{test: "findings/pogreb:close_fixed_test"},
	},
	{
		name: "pogreb-size", test: "findings/pogreb:size_test", world: store, pattern: re(`not linearizable`),
		control: control{test: "findings/pogreb:size_fixed_test"},
	},
	{
		name: "raft-wal", test: "findings/raftwal:sealed_test", world: store, pattern: re(`a write succeeds again`),
		control: control{test: "findings/raftwal:sealed_fixed_test"},
	},
	{
		name: "etcd-raft", test: "findings/readindex:v36_test", world: "findings/readindex/world.libsonnet", pattern: re(`not linearizable`),
		control: control{test: "findings/readindex:v37_test"},
	},
	{
		name: "go-redis", test: "findings/redis:setinfo_test", world: store, pattern: re(`nobody wrote|not linearizable`),
		control: control{test: "findings/redis:setinfo_fixed_test"},
	},
	{
		name: "paho", test: "findings/mqtt:token_test", world: "findings/mqtt/world.libsonnet", pattern: re(`does not have the acknowledged message`),
		control: control{test: "findings/mqtt:token_fixed_test"},
	},
	{
		name: "mochi", test: "findings/mqtt:takeover_test", world: "findings/mqtt/world.libsonnet", pattern: re(`the subscriber hears the publisher again`),
		control: control{test: "findings/mqtt:takeover_fixed_test"},
	},
	{
		name: "smux", test: "findings/smux:open_test", world: "findings/smux/world.libsonnet", pattern: re(`the tunnel delivered`),
		control: control{test: "findings/smux:open_fixed_test"},
	},
	{
		name: "serf", test: "findings/serf:leave_test", world: "findings/serf/world.libsonnet", pattern: re(`still sees \S+ as (leaving|left)`),
		control: control{settings: "flags+: { leave: false }"},
	},
	{
		name: "http2", test: "findings/http2:no_ping_test", world: "findings/http2/world.libsonnet", pattern: re(`a write succeeds again`),
		control: control{settings: "load+: { ping: '30s' }"},
	},
	raftBug("heartbeat", `diverge|^panic`),
	raftBug("transfer", `every node refuses writes: .*leadership transfer in progress`),
	raftBug("stale_log", `a node lags`),
	raftBug("late_snapshot", `log not found`),
	raftBug("stale_commit", `diverge`),
	raftBug("pipeline", `a node lags`),
	raftBug("compacted", `a node lags`),
}

// raftBug is the one bug that a copy of hashicorp/raft has been left with.
func raftBug(name, pattern string) bug {
	return bug{
		name: "raft-" + name, test: "findings/chain:" + name + "_test", world: "raft/chain/world.libsonnet", pattern: re(pattern),
		control: control{test: "findings/chain:fixed_test"},
	}
}
