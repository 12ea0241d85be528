package main

import "go.etcd.io/raft/v3/raftpb"

// From v3.7, raft's messages and their fields are pointers.
type (
	message   = *raftpb.Message
	entry     = *raftpb.Entry
	hardState = *raftpb.HardState
)

func recipient(m message) uint64       { return m.GetTo() }
func index(entry *raftpb.Entry) uint64 { return entry.GetIndex() }

func firstSnapshot(voters []uint64) *raftpb.Snapshot {
	one := new(uint64(1))
	return &raftpb.Snapshot{Metadata: &raftpb.SnapshotMetadata{Index: one, Term: one, ConfState: &raftpb.ConfState{Voters: voters}}}
}
