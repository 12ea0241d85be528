// Command server is one node of a key-value store that hashicorp/raft replicates. It knows nothing of the simulator.
//
// It has the HTTP API of //svc/server. A node that is not the leader answers 503.
package main

import (
	"errors"
	"flag"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
)

const raftPort = "7000"

func main() {
	name := flag.String("name", "localhost", "this node's host name")
	peers := flag.String("peers", "localhost", "the host names of all nodes, separated by commas")
	addr := flag.String("addr", ":8080", "where to listen for clients")
	dir := flag.String("dir", "data", "where to keep the log and snapshots")
	ackEarly := flag.Bool("ack-early", false, "acknowledge writes before they commit, which loses some")
	localReads := flag.Bool("local-reads", false, "serve reads from the node's own store, which may be stale")
	flag.Parse()

	state := &store{values: map[string][]byte{}}
	node, err := start(*name, strings.Split(*peers, ","), *dir, state)
	if err != nil {
		log.Fatal(err)
	}
	a := &api{raft: node, store: state, ackEarly: *ackEarly, localReads: *localReads}
	http.HandleFunc("PUT /kv/{key}", a.put)
	http.HandleFunc("GET /kv/{key}", a.get)
	log.Fatal(http.ListenAndServe(*addr, nil))
}

func start(name string, peers []string, dir string, state raft.FSM) (*raft.Raft, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	logs, err := openLogs(filepath.Join(dir, "raft.db"))
	if err != nil {
		return nil, err
	}
	if err := logs.Sync(); err != nil { // A process that was killed may have left its last commit unsynced.
		return nil, err
	}
	snapshots, err := raft.NewFileSnapshotStore(dir, 2, os.Stderr)
	if err != nil {
		return nil, err
	}
	self, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(name, raftPort))
	if err != nil {
		return nil, err
	}
	transport, err := raft.NewTCPTransport(":"+raftPort, self, 3, time.Second, os.Stderr)
	if err != nil {
		return nil, err
	}

	config := configure(name)
	var cluster raft.Configuration
	for _, peer := range peers {
		address := raft.ServerAddress(net.JoinHostPort(peer, raftPort))
		cluster.Servers = append(cluster.Servers, raft.Server{ID: raft.ServerID(peer), Address: address})
	}
	// It stores a term and then the members, and a node that died in between would never start. So the term goes nowhere.
	err = raft.BootstrapCluster(config, logs, raft.NewInmemStore(), snapshots, transport, cluster)
	if err != nil && !errors.Is(err, raft.ErrCantBootstrap) { // Only a first boot has anything to do.
		return nil, err
	}
	return raft.NewRaft(config, state, logs, logs, snapshots, transport)
}

// openLogs gives a new file its name last, since bbolt cannot open one that it was killed in the middle of creating.
func openLogs(path string) (*raftboltdb.BoltStore, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := os.RemoveAll(path + ".new"); err != nil {
			return nil, err
		}
		logs, err := raftboltdb.NewBoltStore(path + ".new")
		if err != nil {
			return nil, err
		}
		if err := errors.Join(logs.Close(), os.Rename(path+".new", path)); err != nil {
			return nil, err
		}
	}
	return raftboltdb.NewBoltStore(path)
}

func configure(name string) *raft.Config {
	config := raft.DefaultConfig()
	config.LocalID = raft.ServerID(name)
	config.LogLevel = "INFO"
	config.HeartbeatTimeout = 500 * time.Millisecond
	config.ElectionTimeout = 500 * time.Millisecond
	// Small enough that a short run compacts the log, and sends snapshots to nodes that fell behind.
	config.SnapshotInterval = 2 * time.Second
	config.SnapshotThreshold = 16
	config.TrailingLogs = 8
	return config
}
