package engine

import "github.com/seedfall/seedfall/engine/plan"

// Loop is a tight loop: a system call that a program repeats although it fails, or a restart that follows each exit at
// once. The World slows it down, so that it costs the host little.
type Loop struct {
	Node string `json:"node"`
	// What is the step that repeats, such as "connect db:5432 gives ECONNREFUSED".
	What string `json:"what"`
	// Turns counts those from when it was noticed, at From, to the last, at Until.
	Turns int           `json:"turns"`
	From  plan.Duration `json:"from"`
	Until plan.Duration `json:"until"`
}

// loops returns the latest Loop of each machine that has had one.
func (c *cluster) loops() (loops []Loop) {
	for _, n := range c.nodes {
		if l := n.Loop; l.What != "" {
			loops = append(loops, Loop{n.Name, l.What, l.Turns, l.From, l.Until})
		}
	}
	return loops
}

const (
	// A node is in a tight loop once it has restarted tightRestarts times in a row, each within quickRestart of the last.
	tightRestarts = 100
	quickRestart  = 40 * plan.Millisecond
	// restartWeight is how many turns of a retry loop cost the host as much as a boot.
	restartWeight = 150
)

// restartLoop watches a node for restarts with no pause between them.
type restartLoop struct {
	count int
	// since is when they began, and bootAt is the time of the latest.
	since, bootAt plan.Duration
}

// paceRestart returns the delay before a node that has exited by itself boots again. It backs off as a supervisor would.
func (n *node) paceRestart(delay plan.Duration) plan.Duration {
	l, now := &n.restartLoop, n.Env.Now
	if l.count == 0 || now-l.bootAt+delay >= quickRestart {
		*l = restartLoop{since: now}
	}
	if l.count++; l.count > tightRestarts {
		n.CountTurn(n.program.Binary + " exits and restarts at once")
		delay = max(delay, min(restartWeight*n.Env.RetryPeriod, (now-l.since)/tightRestarts))
	}
	l.bootAt = now + delay
	return delay
}
