package engine_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/guesttest"
)

// leakLine returns the end of the place in testdata/leaks that has a comment.
func leakLine(t *testing.T, comment string) string {
	t.Helper()
	source, err := os.ReadFile("testdata/leaks/leaking.go")
	before, _, found := strings.Cut(string(source), "// "+comment+"\n")
	if err != nil || !found {
		t.Fatal(comment, err)
	}
	return fmt.Sprintf("leaking.go:%d", strings.Count(before, "\n")+1)
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("%q is missing or out of order in:\n%s", part, text)
			return
		}
	}
	t.Log(text)
}

func TestLeaksAreFoundAndGrouped(t *testing.T) {
	for name, want := range map[string]engine.LeakGroup{
		"abandon": {Wait: "chan send", Count: 1, Started: leakLine(t, "abandon starts")},
		"fastest": {Wait: "chan send", Count: 2},
		"crowd":   {Wait: "chan receive", Count: 20_000},
		"chain":   {Wait: "chan receive", Count: 5},
		"cond":    {Wait: "sync.Cond.Wait", Count: 1},
		"group":   {Wait: "sync.WaitGroup.Wait", Count: 1},
		"nil":     {Wait: "chan receive (nil chan)", Count: 1},

		"forgotten": {Wait: "sync.Mutex.Lock", Count: 1},
		"inversion": {Wait: "sync.Mutex.Lock", Count: 2, Deadlock: true},
		"reread":    {Wait: "sync.RWMutex.RLock", Count: 2, Deadlock: true},
	} {
		r := newScene(t, "leaks "+name).run(1)
		if r.Verdict != engine.Pass || len(r.Leaks) != 1 {
			t.Errorf("%s: %+v %v in %s", name, r.Leaks, r.LeaksUnchecked, describe(r))
			continue
		}
		if got := r.Leaks[0]; got.Wait != want.Wait || got.Count != want.Count || got.Deadlock != want.Deadlock ||
			!strings.HasSuffix(got.Where, leakLine(t, name+" blocks")) || !strings.HasSuffix(got.Started, want.Started) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestGoroutinesThatCouldRunAreNoLeaks(t *testing.T) {
	for _, name := range []string{"innocent", "handover", "holder", "ended"} {
		s := newScene(t, "leaks "+name).node("a", "leaks "+name+" forever", func(n *plan.Node) { n.Args = []string{name, "hang"} })
		s.Leaks, s.Preempt.Strategy = plan.LeaksFail, plan.PreemptRandom
		for seed := range uint64(5) {
			if r := s.run(seed); r.Verdict != engine.Pass {
				t.Errorf("%s: %s%s", name, r.Explanation, describe(r))
			}
		}
	}
}

func TestLeaksAreTheSameWithTheRaceDetector(t *testing.T) {
	racing := guesttest.LoadRace(t, "testdata/leaks")
	for _, name := range []string{"abandon", "fastest", "forgotten", "inversion", "reread", "innocent"} {
		s := newScene(t, "leaks "+name)
		plain := s.run(1)
		s.guests = map[string]*engine.Guest{"leaks": racing}
		same := func(a, b engine.LeakGroup) bool {
			return a.Where == b.Where && a.Count == b.Count && a.Deadlock == b.Deadlock
		}
		if r := s.run(1); r.Verdict != engine.Pass || !slices.EqualFunc(r.Leaks, plain.Leaks, same) {
			t.Errorf("%s: %+v, want %+v, in %s", name, r.Leaks, plain.Leaks, describe(r))
		}
	}
}

func TestLeaksFailOnlyWhenAsked(t *testing.T) {
	s := newScene(t, "leaks").node("a", "leaks abandon reread hang")
	warned := s.run(1)
	s.Leaks = plan.LeaksOff
	off := s.run(1)
	s.Leaks = plan.LeaksFail
	failed := s.run(1)
	if warned.Verdict != engine.Pass || len(warned.Leaks) != 2 || off.Verdict != engine.Pass || len(off.Leaks) != 0 {
		t.Error(warned.Leaks, off.Leaks)
	}
	if failed.Class != engine.Leak || failed.Node != "a" || !strings.HasSuffix(failed.Where, leakLine(t, "reread blocks")) {
		t.Error(describe(failed))
	}
	wantInOrder(t, failed.Explanation, "deadlock on a: a second RLock waits behind a writer",
		"asked for the write lock", leakLine(t, "routes is wanted"), "took a read lock", leakLine(t, "routes is read"),
		"1 goroutine on a can never run again", leakLine(t, "abandon blocks"), leakLine(t, "abandon starts"))
}

func TestLeaksAreFoundBeforeANodeStops(t *testing.T) {
	for _, action := range []plan.Action{{Do: plan.DoRemove}, {Do: plan.DoSignal, Signal: "SIGTERM"}} {
		s := newScene(t, "leaks profile profile").node("a", "leaks abandon serve")
		action.At, action.Nodes = 500*plan.Millisecond, []string{"a"}
		s.Admin = []plan.Action{action}
		// The worker that serve abandons as it shuts down is not among them.
		if r := s.run(1); len(r.Leaks) != 1 || !strings.HasSuffix(r.Leaks[0].Where, leakLine(t, "abandon blocks")) {
			t.Errorf("%s: %+v", action.Do, r.Leaks)
		}
	}
}

func TestALeakFailsTheTestThatStartedIt(t *testing.T) {
	s := newScene(t, "leaks tests")
	s.Leaks = plan.LeaksFail
	r := s.run(1)
	var statuses []string
	for _, test := range r.Tests {
		statuses = append(statuses, test.Name+" "+string(test.Status))
	}
	if r.Message != "TestLeaky/sub: goroutine leak in chan send" ||
		!slices.Equal(statuses, []string{"TestLeaky fail", "TestLeaky/sub fail", "TestTidy pass"}) {
		t.Error(statuses, describe(r))
	}
}

func TestGuestsHaveTheLeakProfile(t *testing.T) {
	r, events := newScene(t, "leaks abandon profile").traced(1, nil)
	if len(r.Leaks) != 1 || !slices.ContainsFunc(events, func(e trace.Event) bool { return e.Text == "goroutineleak profile: total 1" }) {
		t.Error(r.Leaks, format(events))
	}
}

func TestLookingForLeaksChangesNothing(t *testing.T) {
	s := newScene(t, "probe sleep 60ms").node("a", "leaks churn")
	s.Preempt.Strategy = plan.PreemptRandom
	for i := range plan.Duration(20) {
		s.Admin = append(s.Admin, plan.Action{At: i * 2 * plan.Millisecond, Do: plan.DoSignal, Signal: "SIGINT", Nodes: []string{"a"}})
	}
	for seed := range uint64(3) {
		s.Leaks = plan.LeaksOff
		off := s.run(seed)
		s.Leaks = plan.LeaksFail
		if on := s.run(seed); on.Verdict != engine.Pass || on.TraceHash != off.TraceHash {
			t.Error(off.TraceHash, on.TraceHash, on.Explanation, describe(on))
		}
	}
}

func TestBothEnginesFindTheSameLeaks(t *testing.T) {
	if testing.Short() {
		t.Skip("wazero takes a while to compile the guest")
	}
	s := newScene(t, "leaks abandon inversion innocent")
	want := s.run(1)
	guest, err := engine.LoadOptions{Wazero: true}.LoadGuest(guesttest.Prepare(t, "testdata/leaks"), "")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = guest.Close() }()
	s.guests["leaks"] = guest
	if got := s.run(1); len(want.Leaks) != 2 || !slices.Equal(got.Leaks, want.Leaks) {
		t.Errorf("got %+v, want %+v", got.Leaks, want.Leaks)
	}
}

func TestAStuckRunStartsWithItsLikelyCause(t *testing.T) {
	for _, c := range []struct {
		workload, node string
		want           []string
	}{
		{"hang", "inversion hang", []string{
			"likely cause: deadlock on a: 2 goroutines wait for each other's mutexes\n", "[sync.Mutex.Lock, 59.99", leakLine(t, "inversion blocks"),
			leakLine(t, "journal is taken"), leakLine(t, "index is taken"), "waiting longest:\n  workload: goroutine 1 [sleep", leakLine(t, "hang sleeps"),
		}},
		{"hang", "relock hang", []string{"likely cause: deadlock on a: a goroutine waits for a mutex that it holds\n", leakLine(t, "lock blocks")}},
		{"holder lock", "hang", []string{
			"likely cause: 1 goroutine on workload blocked on a mutex", leakLine(t, "lock blocks"), leakLine(t, "holder takes"),
			"[chan receive", leakLine(t, "holder blocks"), "a: goroutine 1 [sleep",
		}},
		{"ended lock", "hang", []string{"likely cause: ", leakLine(t, "ended takes") + ", and has ended"}},
		{"inversion forever", "hang", []string{"likely cause: deadlock on workload"}},
	} {
		s := newScene(t, "leaks "+c.workload).node("a", "leaks "+c.node)
		s.Leaks = plan.LeaksOff
		r := s.run(1)
		if r.Verdict != engine.Timeout && r.Class != engine.Deadlock || !strings.HasPrefix(r.Explanation, c.want[0]) {
			t.Error(r.Explanation, describe(r))
		}
		wantInOrder(t, r.Explanation, c.want...)
	}
}

func TestALivenessFailureStartsWithItsLikelyCause(t *testing.T) {
	r := newScene(t, "checks recover poll").node("db", "leaks inversion hang").run(1)
	if r.Class != engine.Liveness || !strings.HasPrefix(r.Explanation, "likely cause: deadlock on db") {
		t.Error(r.Explanation, describe(r))
	}
}
