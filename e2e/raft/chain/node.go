package main

import (
	"bufio"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/raft"
)

const (
	raftPort   = "7000"
	clientPort = "8000"
	dataDir    = "/data"
	// speedup is how many times shorter than raft's defaults the timeouts are, as the nodes share a LAN.
	speedup = 5
	// rpcTimeout bounds a call between two nodes, and a client's request.
	rpcTimeout = time.Second
)

func runNode(name string, peers []string) error {
	state := &chain{}
	node, err := startRaft(name, peers, state)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", ":"+clientPort)
	if err != nil {
		return err
	}
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		go serve(conn, node, state)
	}
}

func startRaft(name string, peers []string, state raft.FSM) (*raft.Raft, error) {
	snapshots, err := raft.NewFileSnapshotStore(dataDir, 2, os.Stderr)
	if err != nil {
		return nil, err
	}
	store, err := openStore(filepath.Join(dataDir, "journal"))
	if err != nil {
		return nil, err
	}
	self, err := net.ResolveTCPAddr("tcp", string(raftAddress(name)))
	if err != nil {
		return nil, err
	}
	transport, err := raft.NewTCPTransport(":"+raftPort, self, 3, rpcTimeout, os.Stderr)
	if err != nil {
		return nil, err
	}

	config := raft.DefaultConfig()
	config.LocalID, config.LogLevel = raft.ServerID(name), "INFO"
	config.HeartbeatTimeout /= speedup
	config.ElectionTimeout /= speedup
	config.LeaderLeaseTimeout /= speedup
	// Small enough that a short run compacts the log, and sends snapshots to nodes that fell behind. Any values
	// must work, so each boot picks its own.
	config.SnapshotInterval = oneOf(100*time.Millisecond, 300*time.Millisecond, time.Second)
	config.SnapshotThreshold, config.TrailingLogs = oneOf[uint64](8, 32, 128), oneOf[uint64](2, 8, 32)

	var members raft.Configuration
	for _, peer := range peers {
		members.Servers = append(members.Servers, raft.Server{ID: raft.ServerID(peer), Address: raftAddress(peer)})
	}
	// It stores a term and then the members, and a node that died in between would never start. So the term goes nowhere.
	err = raft.BootstrapCluster(config, store, raft.NewInmemStore(), snapshots, transport, members)
	if err != nil && !errors.Is(err, raft.ErrCantBootstrap) { // Only a first boot has anything to do.
		return nil, err
	}
	return raft.NewRaft(config, state, store, store, snapshots, transport)
}

func oneOf[T any](options ...T) T { return options[rand.N(len(options))] }

func raftAddress(name string) raft.ServerAddress {
	return raft.ServerAddress(net.JoinHostPort(name, raftPort))
}

// serve answers each line of a client with "ok" and some links, or with "error" and the reason.
func serve(conn net.Conn, node *raft.Raft, state *chain) {
	defer func() { _ = conn.Close() }()
	sent := 0
	for requests := bufio.NewReader(conn); ; {
		request, err := requests.ReadString('\n')
		if err != nil {
			return
		}
		var links []link
		switch verb, argument, _ := strings.Cut(strings.TrimSpace(request), " "); verb {
		case "write":
			links, err = write(node, strings.Fields(argument))
		case "transfer":
			err = node.LeadershipTransferToServer(raft.ServerID(argument), raftAddress(argument)).Error()
		case "links": // Those that this connection has not had yet.
			links = state.since(sent)
			sent += len(links)
		default:
			log.Fatalf("unknown request %q", request)
		}
		answer := "ok " + formatLinks(links)
		if err != nil {
			answer = "error " + err.Error()
		}
		if _, err := fmt.Fprintln(conn, answer); err != nil {
			return
		}
	}
}

// write proposes some commands at once, and waits for them all.
func write(node *raft.Raft, commands []string) (links []link, err error) {
	var futures []raft.ApplyFuture
	for _, command := range commands {
		futures = append(futures, node.Apply([]byte(command), rpcTimeout))
	}
	for _, future := range futures {
		if err := future.Error(); err != nil {
			return nil, err
		}
		links = append(links, future.Response().(link))
	}
	return links, nil
}
