package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/guesttest"
)

// scene is a world under construction. Its binaries are the directories of testdata, and a command is a binary and
// its arguments, such as "probe sleep 1s". The binary probe.image is probe built for Linux.
type scene struct {
	*plan.Plan
	t      testing.TB
	guests map[string]*engine.Guest
}

func newScene(t testing.TB, workload string) *scene {
	p := plan.Default()
	p.Nodes = map[string]plan.Node{}
	s := &scene{Plan: &p, t: t, guests: map[string]*engine.Guest{}}
	s.Workload.Program = *s.program(workload)
	return s
}

func (s *scene) program(command string) *plan.Program {
	words := strings.Fields(command)
	if dir, ok := strings.CutSuffix(words[0], ".image"); ok {
		s.guests[words[0]] = guesttest.LoadImage(s.t, "testdata/"+dir)
	} else {
		s.guests[words[0]] = guesttest.Load(s.t, "testdata/"+words[0])
	}
	return &plan.Program{Binary: words[0], Args: words[1:]}
}

// node adds a node, with the faults that the scene has now and then any changes.
func (s *scene) node(name, command string, changes ...func(*plan.Node)) *scene {
	n := plan.DefaultNode(s.Faults.NodeFaults)
	n.Program = *s.program(command)
	for _, change := range changes {
		change(&n)
	}
	s.Nodes[name] = n
	return s
}

func (s *scene) setup(seed uint64) engine.Setup {
	return engine.Setup{Plan: s.Plan, Guests: s.guests, Seed: seed}
}

func (s *scene) finish(w *engine.World) *engine.Result {
	s.t.Helper()
	defer w.Close()
	r, err := w.Run()
	if err != nil {
		s.t.Fatal(err)
	}
	return r
}

func (s *scene) run(seed uint64) *engine.Result {
	s.t.Helper()
	return s.finish(engine.New(s.setup(seed)))
}

// traced runs a seed, under schedule unless that is nil, and also returns its whole trace.
func (s *scene) traced(seed uint64, schedule []plan.Fault) (*engine.Result, []trace.Event) {
	s.t.Helper()
	var events []trace.Event
	setup := s.setup(seed)
	setup.Schedule, setup.Trace = schedule, func(e trace.Event) { events = append(events, e) }
	return s.finish(engine.New(setup)), events
}

// passes requires every seed from 1 to seeds to pass, and returns how many faults of each kind struck.
func (s *scene) passes(seeds uint64) map[plan.Kind]int {
	s.t.Helper()
	struck := map[plan.Kind]int{}
	for seed := uint64(1); seed <= seeds; seed++ {
		r := s.run(seed)
		if r.Verdict != engine.Pass {
			s.t.Fatal(describe(r))
		}
		for _, f := range r.Faults {
			struck[f.Kind]++
		}
	}
	return struck
}

// catches requires one of the seeds from 1 to seeds to fail with a message that has want, and returns its result.
func (s *scene) catches(seeds uint64, want string) *engine.Result {
	s.t.Helper()
	for seed := uint64(1); seed <= seeds; seed++ {
		switch r := s.run(seed); {
		case r.Verdict == engine.Fail && strings.Contains(r.Message, want):
			return r
		case r.Verdict != engine.Pass:
			s.t.Fatalf("want a failure with %q, got %s", want, describe(r))
		}
	}
	s.t.Fatalf("none of %d seeds failed with %q", seeds, want)
	return nil
}

func describe(r *engine.Result) string {
	return fmt.Sprintf("seed %d: %s %s on %s at %s: %s\n%s%s", r.Seed, r.Verdict, r.Class, r.Node, r.Time, r.Message,
		format(r.Tail), r.Stack)
}

func format(events []trace.Event) string {
	var b strings.Builder
	for _, e := range events {
		fmt.Fprintf(&b, "%14s %-9s %-7s %s\n", e.At, e.Node, e.Kind, e.Text)
	}
	return b.String()
}
