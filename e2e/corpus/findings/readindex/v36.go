package main

import "go.etcd.io/raft/v3/raftpb"

// Up to v3.6, raft passes its messages by value.
type (
	message   = raftpb.Message
	entry     = raftpb.Entry
	hardState = raftpb.HardState
)

func recipient(m message) uint64      { return m.To }
func index(entry raftpb.Entry) uint64 { return entry.Index }

func firstSnapshot(voters []uint64) raftpb.Snapshot {
	return raftpb.Snapshot{Metadata: raftpb.SnapshotMetadata{Index: 1, Term: 1, ConfState: raftpb.ConfState{Voters: voters}}}
}
