package engine

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/internal/history"
)

// This file has what guests and the world say to each other. Package sim has the other end, in device.go.

// protocol is the version of request and reply.
const protocol = 1

// request is a line from package sim. It never changes once it is parsed, so tasks may point to it.
type request struct {
	Version                         int
	Do, Name, Where, Details, Stack string
	Kind                            PropertyKind
	Holds                           bool
	Score                           float64
	Number                          int64
	// Within is in nanoseconds.
	Within int64
	Groups [][]string
	Event  history.Fields

	// pid is that of the process that has sent it.
	pid int
}

type reply struct {
	Error  string    `json:"error,omitempty"`
	Yes    bool      `json:"yes,omitempty"`
	Never  bool      `json:"never,omitempty"`
	Number int       `json:"number,omitempty"`
	Names  []string  `json:"names,omitempty"`
	Step   *question `json:"step,omitempty"`
}

// answer gives a process the reply to its request, unless it has died meanwhile.
func answer(n *node, asked *request, r reply) {
	if i := slices.IndexFunc(n.processes, func(p *process) bool { return p.ID() == asked.pid }); i >= 0 {
		line, _ := json.Marshal(r) // Every reply has a JSON form.
		n.processes[i].Channel.Answer(string(line) + "\n")
	}
}

// Bounds on what is kept of a guest's text.
const (
	longestName    = 1 << 10
	longestDetails = 4 << 10
	longestStack   = 64 << 10
)

// clip cuts a string short, into a copy, so that the rest of it is not kept.
func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "..."
}
