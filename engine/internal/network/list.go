package network

// Socket is one of a host's sockets, as ss(8) would list it.
type Socket struct {
	Kind Kind
	Info
	// Unread counts the bytes that have arrived, or a listener's connections that wait to be accepted.
	Unread int
}

// Sockets lists a host's sockets that are bound or connected, with those that linger after a close. Pipes are left out.
func (n *Network) Sockets(host int) []Socket {
	var list []Socket
	for _, s := range n.sockets {
		if s.id == 0 || int(s.host) != host || s.kind.IsPipe() || s.kind == Mailbox ||
			s.state == Closed && s.local.IP.Port() == 0 && s.local.Name == "" {
			continue
		}
		list = append(list, Socket{s.kind, n.Info(s.id), s.available() + len(s.pending)})
	}
	return list
}

// String is the state's name in ss(8).
func (s State) String() string {
	return [...]string{
		Established: "ESTAB", SynSent: "SYN-SENT", SynReceived: "SYN-RECV", FinWait1: "FIN-WAIT-1", FinWait2: "FIN-WAIT-2",
		TimeWait: "TIME-WAIT", Closed: "UNCONN", CloseWait: "CLOSE-WAIT", LastAck: "LAST-ACK", Listening: "LISTEN", Closing: "CLOSING",
	}[s]
}
