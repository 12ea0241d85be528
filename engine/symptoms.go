package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/plan"
)

// Symptom is a sign of a bug that the programs lived through.
type Symptom struct {
	Kind    plan.Symptom `json:"kind"`
	Node    string       `json:"node"`
	Message string       `json:"message"`
	// Count is how often the run had it. At is when it first did, and Details what the machine then printed or said.
	Count   int           `json:"count"`
	At      plan.Duration `json:"at"`
	Details string        `json:"details,omitempty"`
}

// maxSymptoms bounds the distinct ones of a run. Beyond it, only the first of another kind is kept.
const maxSymptoms = 32

// symptomLog looks for symptoms. It records no event, so a warning changes no trace.
type symptomLog struct {
	*cluster
	agenda *agenda
	active *activeFaults

	list []Symptom
	// fatal is the first that the plan fails a run for. Its Kind is empty until then.
	fatal Symptom
}

// note takes in one occurrence.
func (l *symptomLog) note(n *node, kind plan.Symptom, message, details string) {
	s := Symptom{kind, n.Name, clip(message, longestName), 1, l.env.Now, details}
	if l.fatal.Kind == "" && l.plan.FailOn.Has(kind) {
		// The run ends after the current call, which may be printing a stack.
		l.fatal = s
		l.agenda.after(0, task{kind: taskSymptom})
	}
	if i := slices.IndexFunc(l.list, func(old Symptom) bool { return old.Node == s.Node && old.Message == s.Message }); i >= 0 {
		l.list[i].Count++
	} else if len(l.list) < maxSymptoms || !slices.ContainsFunc(l.list, func(old Symptom) bool { return old.Kind == kind }) {
		l.list = append(l.list, s)
	}
}

func (l *symptomLog) failure() Result {
	s := &l.fatal
	r := Result{Verdict: Fail, Class: Symptomatic, Node: s.Node, Message: s.Message, Explanation: s.Details}
	if _, stack, ok := strings.Cut(s.Details, "goroutine "); ok && s.Kind == plan.HandlerPanic {
		r.Explanation, r.Stack = "", "goroutine "+stack
	}
	return r
}

// readLine looks at what a machine has printed.
func (l *symptomLog) readLine(n *node, line string) {
	// What follows a symptom in the same write is its stack.
	extend := func(s *Symptom) {
		if s.Kind == plan.HandlerPanic && s.At == l.env.Now && s.Node == n.Name && len(s.Details)+len(line) < longestDetails {
			s.Details += line + "\n"
		}
	}
	if extend(&l.fatal); len(l.list) > 0 {
		extend(&l.list[len(l.list)-1])
	}
	if value, ok := recoveredPanic(line); ok && !l.isClient(n) {
		l.note(n, plan.HandlerPanic, strings.TrimSuffix("a handler panicked: "+value, ": "), "")
	}
	for _, pattern := range l.plan.FailOn.Log {
		if l.fatal.Kind == "" && plan.Matches("*"+pattern+"*", line) {
			l.note(n, plan.LogLine, line, fmt.Sprintf("The line matches %q, of fail_on.log.\n", pattern))
		}
	}
}

// recoveredPanic returns the value of a panic, if a line is how net/http, gin or echo logs one that it has recovered.
func recoveredPanic(line string) (value string, ok bool) {
	if !strings.Contains(line, "panic ") && !strings.Contains(line, "PANIC ") {
		return "", false
	}
	if before, rest, found := strings.Cut(line, ": panic serving "); found && (strings.HasSuffix(before, "http") || strings.HasSuffix(before, "http2")) {
		_, value, ok = strings.Cut(rest, ": ") // The client's address comes first.
	} else if _, rest, found = strings.Cut(line, "[PANIC RECOVER] "); found {
		value, _, _ = strings.Cut(rest, " goroutine ")
		ok = true
	} else {
		ok = strings.Contains(line, "[Recovery] ") && strings.Contains(line, " panic recovered:")
	}
	value, _, _ = strings.Cut(value, `\n`) // A structured logger keeps the stack on the same line.
	return value, ok
}

// disturbedSince reports whether anything that could hold a node up has happened to the world since a time.
func (l *symptomLog) disturbedSince(n *node, at plan.Duration) bool {
	harmless := []plan.Kind{plan.ShortRead, plan.UDPDuplicate, plan.UDPReorder, plan.ClockSkew, plan.ClockDrift, plan.MonotonicDrift, plan.Reseed}
	return len(l.active.list) > 0 || l.active.endedAt > at ||
		l.env.Faults.StruckSince(at, func(f *plan.Fault) bool {
			return !slices.Contains(harmless, f.Kind) && (f.Kind != plan.Term || f.Node != n.Name)
		}) ||
		// A node that is in a loop of its own excuses no other, or two would excuse each other.
		slices.ContainsFunc(l.servers(), func(other *node) bool {
			return other != n && other.failures.count == 0 && other.runsOnDisk > 0 && (other.outOfService() || other.running() && other.main().startedAt > at)
		})
}

// graceOver is told that a node's program is about to be killed, since SIGTERM has not ended it.
func (l *symptomLog) graceOver(n *node) {
	if p := n.main(); n.serving() && !p.Stopped && !p.SawIOError && !l.disturbedSince(n, p.toldAt) {
		l.note(n, plan.BadShutdown, fmt.Sprintf("still running %v after SIGTERM, and so killed (term_grace)", n.Config.TermGrace), "")
	}
}

// A node is in a crash loop once it has failed by itself loopFailures times in a row, each within loopLife of its start.
// That is told when it has gone on for loopTime, or when the run ends: until then it may only be waiting for another node.
const (
	loopFailures = 10
	loopLife     = 10 * plan.Second
	loopTime     = 30 * plan.Second
)

// failureStreak is the exits of a node's program that nothing excuses.
type failureStreak struct {
	count          int
	since, longest plan.Duration
	lastWords      string
	told           bool
}

// exited is told that a node's program has ended with a status, and that the run goes on.
func (l *symptomLog) exited(n *node, p *process, lastWords string) {
	const byInterrupt, byTerm = 128 + 2, 128 + kernel.SIGTERM // A shell's way to say that the signal has ended it.
	code, life, streak := p.End.Code, l.env.Now-p.startedAt, &n.failures
	if life >= loopLife {
		*streak = failureStreak{}
	}
	switch {
	case p.End.Cause != kernel.Exited || code == 0 || p.role != roleServer || p.SawIOError || p.lostChild:
	case p.toldAt != 0:
		if code != byInterrupt && code != byTerm && !slices.Contains(n.config.ExpectedExits, code) && !l.disturbedSince(n, p.toldAt) {
			l.note(n, plan.BadShutdown, fmt.Sprintf("exit %d while shutting down", code), "Its last words: "+clip(lastWords, longestName)+"\n")
		}
	case life < loopLife && !l.disturbedSince(n, p.startedAt):
		if streak.outlived(life) {
			*streak = failureStreak{since: p.startedAt}
		}
		streak.count, streak.longest, streak.lastWords = streak.count+1, max(streak.longest, life), clip(lastWords, longestName)
		if l.env.Now-streak.since >= loopTime {
			l.tellLoop(n)
		}
	}
}

// outlived reports whether a process has lived much longer than those of the streak, and so has come up.
func (s *failureStreak) outlived(life plan.Duration) bool {
	return s.count == 0 || life > 2*s.longest+plan.Second
}

func (l *symptomLog) tellLoop(n *node) {
	if streak := &n.failures; streak.count >= loopFailures && !streak.told {
		streak.told = true
		l.note(n, plan.CrashLoop, "keeps failing and restarting: "+streak.lastWords,
			fmt.Sprintf("It has failed %d times in a row since %s, with no fault to explain that.\n", streak.count, rounded(streak.since)))
	}
}

// judge returns the result of a run that is ending, with its symptoms.
func (l *symptomLog) judge(r Result) Result {
	for _, n := range l.servers() {
		if n.wanted() && (!n.running() || !n.failures.outlived(l.env.Now-n.main().startedAt)) {
			l.tellLoop(n)
		}
	}
	if l.fatal.Kind != "" && (r.Verdict == Pass || r.Verdict == Timeout) {
		r = l.failure()
	}
	r.Symptoms = slices.Clone(l.list)
	return r
}
