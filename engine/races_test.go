package engine_test

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/guesttest"
)

// raceScene has testdata/races, built with the race detector, as its workload and on a node for each other command.
func raceScene(t *testing.T, workload string, nodes ...string) *scene {
	p := plan.Default()
	p.Workload.Program, p.Nodes = plan.Program{Binary: "races", Args: strings.Fields(workload)}, map[string]plan.Node{}
	for _, command := range nodes {
		n := plan.DefaultNode(p.Faults.NodeFaults)
		n.Program = plan.Program{Binary: "races", Args: []string{command}}
		p.Nodes[command] = n
	}
	return &scene{Plan: &p, t: t, guests: map[string]*engine.Guest{"races": guesttest.LoadRace(t, "testdata/races")}}
}

// raceLine returns the place of the line that ends with a comment.
func raceLine(t *testing.T, comment string) string {
	source, err := os.ReadFile("testdata/races/main.go")
	before, _, found := strings.Cut(string(source), "// "+comment+"\n")
	if err != nil || !found {
		t.Fatalf("no line is marked %q: %v", comment, err)
	}
	return fmt.Sprintf("github.com/seedfall/seedfall/engine/testdata/races/main.go:%d", strings.Count(before, "\n")+1)
}

func TestRacesAreFoundAtTheirLines(t *testing.T) {
	at := func(comment string) string { return "data race at " + raceLine(t, comment) }
	between := func(a, b string) string { return "data race between " + raceLine(t, a) + " and " + raceLine(t, b) }
	for command, want := range map[string]struct{ messages, report []string }{
		"two":       {[]string{at("count"), at("append")}, []string{"Read at 0x", "Previous write at 0x", "created at:", raceLine(t, "started")}},
		"global":    {[]string{at("global")}, []string{"Location is global main.config."}},
		"map":       {[]string{at("map")}, []string{"runtime.mapassign"}},
		"copy":      {[]string{at("copy")}, nil},
		"reflect":   {[]string{at("reflect")}, []string{"reflect.Value.SetInt()"}},
		"string":    {[]string{between("string write", "string read")}, []string{"by main goroutine"}},
		"atomic":    {[]string{between("atomic write", "atomic read")}, []string{"Previous atomic write"}},
		"timer":     {[]string{between("timer write", "timer read")}, nil},
		"then-exit": {[]string{at("count"), at("append")}, []string{"The run went on, and ended as fail: exit 3"}},
		"churn on":  {[]string{at("count"), at("append")}, nil},
	} {
		r := raceScene(t, command).run(1)
		var messages []string
		for _, race := range r.Races {
			messages = append(messages, race.Message)
		}
		if r.Verdict != engine.Fail || r.Class != engine.Race || !reflect.DeepEqual(messages, want.messages) {
			t.Errorf("%s: got %q, want %q, in %s", command, messages, want.messages, describe(r))
		}
		for _, text := range append(want.report, "WARNING: DATA RACE on workload at ") {
			if !strings.Contains(r.Explanation, text) {
				t.Errorf("%s: %q is not in\n%s", command, text, r.Explanation)
			}
		}
	}
}

func TestOrderedAccessesAreNoRace(t *testing.T) {
	for _, strategy := range strategies {
		s := raceScene(t, "ordered")
		s.Preempt.Strategy = strategy
		s.passes(10)
	}
}

func TestRacesCanBeSuppressedByEitherStack(t *testing.T) {
	for pattern, want := range map[string]engine.Verdict{
		"main.library": engine.Pass, "main.(*cache).touch": engine.Pass, "main.(*cache)": engine.Pass, "main": engine.Pass, "*.touch": engine.Pass,
		"main.lib": engine.Fail, "mai": engine.Fail, "main.(*che).touch": engine.Fail, "sync": engine.Fail,
	} {
		s := raceScene(t, "library")
		s.Races.Suppress = []string{pattern}
		if r := s.run(1); r.Verdict != want {
			t.Errorf("with %q, want %s: %s", pattern, want, describe(r))
		}
	}
}

func TestARaceInRecoveryRepeats(t *testing.T) {
	s := raceScene(t, "sleep", "server")
	s.passes(3)
	server := s.Nodes["server"]
	server.Faults.KillPerSec, s.Preempt.Strategy = 1, plan.PreemptRandom
	s.Nodes["server"] = server
	want := s.catches(10, "data race")
	if want.Node != "server" || want.Races[0].At < want.Faults[0].At || !strings.Contains(format(want.Tail), "restart races") {
		t.Error(want.Races, describe(want))
	}

	followed, _ := s.traced(want.Seed, want.Faults)
	same(t, "following its schedule", followed, want)
	for _, at := range []plan.Duration{want.Races[0].At - 10*plan.Microsecond, want.Time - 1} {
		w := engine.New(s.setup(want.Seed))
		if _, err := w.RunUntil(at); err != nil {
			t.Fatal(err)
		}
		snapshot := w.Snapshot()
		same(t, "after a pause", s.finish(w), want)
		same(t, "in a copy", s.finish(snapshot.Restore(nil)), want)
	}

	prepared, err := engine.Prepare(guesttest.Build(t, "testdata/races", guesttest.RaceFlags(t)...))
	if err == nil {
		s.guests["races"], err = engine.LoadOptions{Wazero: true}.LoadGuest(prepared, "")
	}
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = s.guests["races"].Close() }()
	same(t, "on wazero", s.run(want.Seed), want)
}
