package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/machine"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// supervisor starts and stops the programs of the nodes, as systemd or a kubelet would. exit.go has what it does when one
// ends.
type supervisor struct {
	*cluster
	agenda   *agenda
	active   *activeFaults
	coverage *coverageLog
	judge    *judge
	progress progress
	horizon  machine.World
}

// progress is told when a run may be able to move on to its next phase.
type progress interface {
	// nodeSettled says that a node has booted, or that it will not.
	nodeSettled()
	// clientPassed says that the workload or finally has exited 0 on one of its machines.
	clientPassed()
}

// longestBoot is how long anyone waits for a node that never falls idle.
const longestBoot = plan.Second

// zombiePoll is how often a node that is to boot looks whether its last process has gone.
const zombiePoll = 100 * plan.Millisecond

func (s *supervisor) bootAfter(n *node, delay plan.Duration) {
	n.goal = goalUp
	n.epoch++
	s.agenda.forNode(delay, taskBoot, n)
}

// boot powers a node on, and runs its checker or its program.
func (s *supervisor) boot(n *node) {
	if n.HasZombies() {
		s.agenda.forNode(zombiePoll, taskBoot, n)
		return
	}
	s.net().PowerOn(n.Index)
	if n.power == powerOff {
		n.power = powerOn
		n.Boot()
	}
	if n.replaceDisk || n.runsOnDisk > 0 && s.env.Sabotage == plan.SabotageAmnesia {
		for _, kind := range []plan.Kind{plan.DiskFull, plan.DiskHang, plan.DiskThrottle} {
			s.active.endOn(n, kind)
		}
		n.ReplaceDisk(s.newDisk(n.Name, n, s.systemFiles()))
		n.replaceDisk, n.runsOnDisk = false, 0
		n.Record(trace.Fields{Type: trace.TypeDiskReplaced})
	}
	if n.runsOnDisk > 0 && n.config.Checker != nil {
		s.launch(n, roleChecker, n.config.Checker)
	} else {
		s.launch(n, roleServer, &n.program)
	}
}

var startEvents = [...]trace.Type{
	roleServer: trace.TypeStart, roleChecker: trace.TypeChecker, roleWorkload: trace.TypeStart, roleFinally: trace.TypeFinally,
}

// launch starts the main process of a node that has none.
func (s *supervisor) launch(n *node, r role, program *plan.Program) {
	guest := s.setup.Guests[program.Binary]
	if guest == nil {
		s.judge.err = fmt.Errorf("the plan runs the binary %q, which was not given", program.Binary)
		return
	}
	event := trace.Fields{Type: startEvents[r], Name: program.Binary, Details: strings.Join(program.Args, " ")}
	if r == roleServer && n.epoch > 1 {
		event.Type = trace.TypeRestart
	}
	n.Record(event)

	p, environ := &process{binary: program.Binary, role: r, startedAt: s.env.Now}, s.environ(n, program, guest.image)
	if guest.image != nil {
		p.Process = n.StartImage(guest.image.command(program.Args), environ)
	} else {
		p.Process = n.Start(nil, append([]string{kernel.Programs + program.Binary}, program.Args...), environ)
	}
	if !s.equip(n, p, guest.program) {
		return
	}
	n.processes = append(n.processes, p)
	n.epoch++
	s.env.Faults.SetImmune(n.Index, r == roleChecker)
	p.OOMExempt = r == roleChecker
	if r == roleServer {
		n.runsOnDisk++
		p.executor.WatchIdle(true)
		s.active.noteDisturbance()
		s.agenda.forNode(longestBoot, taskReady, n)
	}
	s.reschedule(n)
	s.countDown()
}

func (s *supervisor) environ(n *node, program *plan.Program, image *guestImage) []string {
	values := map[string]string{"HOME": "/root", "HOSTNAME": n.Name, "PATH": "/usr/bin:/bin", "USER": "root"}
	if values[antithesisOutput] = kernel.ChannelPath; image != nil {
		image.setEnviron(values, n)
	}
	if s.isClient(n) && len(s.clients()) > 1 {
		values["SEEDFALL_CLIENT"] = strconv.Itoa(n.Index - len(s.servers()))
	}
	maps.Copy(values, program.Env)
	if s.isClient(n) && s.setup.TestFilter != "" {
		values[TestFilterVariable] = s.setup.TestFilter
	}
	var list []string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		list = append(list, key+"="+values[key])
	}
	return list
}

// update must follow whatever may have ended a node's process, or changed when it is due.
func (s *supervisor) update(n *node) {
	if p := s.tendProcesses(n); p != nil {
		s.ended(n, p)
	} else if since, idle := n.processes.idle(); idle {
		s.markReady(n, since)
	}
	s.reschedule(n)
}

// markReady notes that a node's program has booted.
func (s *supervisor) markReady(n *node, at plan.Duration) {
	for _, p := range n.processes {
		p.executor.WatchIdle(false)
	}
	if p := n.main(); p.state == starting {
		p.state, p.readyAt = ready, at
		s.settled(n)
	}
}

func (s *supervisor) stayDown(n *node) {
	if n.goal != goalHeld {
		n.goal = goalDown
	}
	n.epoch++
	s.settled(n)
}

// settled lets whatever waited for a node go on, now that it has booted or never will.
func (s *supervisor) settled(n *node) {
	for _, step := range n.awaited {
		s.agenda.after(s.plan.Admin[step.action].Gap, task{kind: taskAdmin, admin: step})
	}
	n.awaited = nil
	s.progress.nodeSettled()
}

// reap clears a node's processes away.
func (s *supervisor) reap(n *node) {
	s.net()
	for _, p := range slices.Backward(n.processes) {
		s.clear(p)
	}
	n.processes = nil
	n.epoch++
	if s.net().HasMoved(n.Index) {
		s.net().PowerOff(n.Index)
	}
	s.active.endOn(n, plan.Pause)
	s.active.endOn(n, plan.FDExhaustion)
	s.reschedule(n)
}

// comeBack starts a node that is down again after delay, or a drawn one if that is 0, if its policy allows.
func (s *supervisor) comeBack(n *node, delay plan.Duration) {
	if n.goal == goalRestart || n.goal == goalUp && n.config.Restart != plan.RestartNever {
		if drawn := between(&n.restarts, n.Config.RestartDelay); delay == 0 {
			delay = n.paceRestart(drawn)
		}
		s.bootAfter(n, delay)
	} else {
		s.stayDown(n)
	}
	s.countDown()
}

// losePower turns a machine off, and says what its disk lost.
func (s *supervisor) losePower(n *node, f *plan.Fault, downFor plan.Duration) string {
	s.net().PowerOff(n.Index)
	n.power = powerOff
	if n.running() {
		s.reap(n)
	}
	lost := n.LosePower(f)
	s.comeBack(n, downFor)
	return lost
}

// terminate sends SIGTERM, and SIGKILL once the grace period is over. The caller must update the node.
func (s *supervisor) terminate(n *node, downFor plan.Duration) {
	s.judge.findLeaks(n)
	n.main().expectEnd(downFor)
	n.main().toldAt = cmp.Or(n.main().toldAt, s.env.Now)
	n.main().Signal(kernel.SIGTERM)
	s.agenda.forNode(n.Config.TermGrace, taskKill, n)
	s.countDown()
}

// signal sends one of plan.Signals. The caller must update the node.
func (s *supervisor) signal(n *node, name string) {
	if n.serving() && !n.is(stopping) && slices.Contains(stopSignals, name) {
		s.judge.findLeaks(n)
	}
	n.signal(name)
}

func (s *supervisor) killAfterGrace(n *node) {
	n.Record(trace.Fields{Type: trace.TypeGraceOver, Number: int64(n.Config.TermGrace)})
	s.judge.symptoms.graceOver(n)
	s.judge.findLeaks(n)
	n.main().Signal(kernel.SIGKILL)
	s.update(n)
}

// between draws a duration of at least a nanosecond.
func between(stream *rng.Stream, r plan.Range) plan.Duration {
	return max(1, plan.Duration(stream.Between(int64(r.Min), int64(r.Max))))
}
