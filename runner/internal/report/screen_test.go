package report

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// randomFailure returns a failure whose story has a random length. Each line of it has the name.
func randomFailure(random *rand.Rand, seed uint64, name string) *engine.Result {
	r := &engine.Result{Seed: seed, Verdict: engine.Fail, Class: engine.Panic, Node: "db", Message: "lost " + name, Where: name + ".go:1"}
	for i := range random.IntN(2) * random.IntN(60) {
		r.Explanation += fmt.Sprintf("%s reason %d.\n", name, i)
	}
	if random.IntN(2) == 0 {
		r.Stack = "goroutine 1 [running]:\n"
		for i := range random.IntN(9) {
			r.Stack += fmt.Sprintf("main.%s%d()\n\t%[1]s.go:%[2]d +0x1\n", name, i)
		}
	}
	for i := range 1 + random.IntN(20) {
		at, note := plan.Duration(i)*plan.Second, fmt.Sprintf("%s fault %d.", name, i)
		r.Faults = append(r.Faults, plan.Fault{At: at, Kind: plan.Crash, Node: "db", Note: note})
		r.Tail = append(r.Tail, trace.Event{At: at, Node: "db", Kind: trace.Fault, Text: note},
			trace.Event{At: at, Node: "db", Kind: trace.Log, Text: fmt.Sprintf("%s line %d.", name, i)})
	}
	return r
}

func TestTheFirstScreenHoldsEveryCauseAndTheLogLosesNothing(t *testing.T) {
	names := []string{"apple", "pear", "plum", "fig", "lime"}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := newSummary("//a:b")
		for range 30 {
			s.Cases = append(s.Cases, Case{Name: "pin", Text: "PASS  pin\n"})
		}
		causes := names[:1+random.IntN(len(names))]
		var onScreen, anywhere []string
		for i, name := range causes {
			r := randomFailure(random, uint64(i), name)
			onScreen, anywhere = append(onScreen, Headline(r)), append(anywhere, storyParagraphs(r, nil)...)
			if random.IntN(5) == 0 {
				s.Cases = append(s.Cases, Case{Name: name, Status: status.Failure, Text: "FAIL  pin\n\n" + Run(r, "play "+name), Run: r, Command: "play " + name})
				onScreen = append(onScreen, "play "+name)
				continue
			}
			s.Add(r)
			onScreen = append(onScreen, s.Commands.Replay(r))
		}
		for _, f := range s.Failures() {
			if random.IntN(3) > 0 {
				f.Shrunk = &Shrunk{Result: new(*f.First), Command: "shrunk " + f.First.Where}
				f.Shrunk.Result.Faults = f.First.Faults[:1+random.IntN(min(len(f.First.Faults), 12))]
				onScreen = append(onScreen, f.Shrunk.Command, f.First.Faults[0].Note)
				anywhere = append(anywhere, Faults(f.Shrunk.Result.Faults))
			}
		}

		log := s.Text()
		lines := strings.Split(log, "\n")
		screen := strings.Join(lines[:min(len(lines), screenLines)], "\n")
		for _, want := range onScreen {
			if !strings.Contains(screen, want) {
				t.Fatalf("seed %d: %q is not on the first screen of\n%s", seed, want, log)
			}
		}
		for _, name := range causes {
			told := false
			for _, part := range []string{" reason ", " fault ", " line ", "0  "} {
				told = told || strings.Contains(screen, name+part)
			}
			if !told {
				t.Fatalf("seed %d: %s has no story on the first screen of\n%s", seed, name, log)
			}
		}
		for line := range strings.Lines(strings.Join(anywhere, "\n") + "\nPASS  pin") {
			if !strings.Contains(log, strings.TrimSpace(line)) {
				t.Fatalf("seed %d: %q is not in\n%s", seed, line, log)
			}
		}
	}
}

func TestAShrunkRunThatReadsDifferentlySaysSo(t *testing.T) {
	crash := plan.Fault{At: plan.Second, Node: "db", Note: "POWER LOSS"}
	s := summarize("//a:b", &engine.Result{Verdict: engine.Fail, Message: "k7 lost", Faults: []plan.Fault{crash, crash}})
	s.Failures()[0].Shrunk = &Shrunk{Result: &engine.Result{Message: "k0 lost", Faults: []plan.Fault{crash}}, Stopped: true, Command: "replay it"}
	const want = "\n  Shrunk from 2 faults to 1 (fewer may do), it reads: k0 lost\n    1.000s  db  POWER LOSS\n  replay it\n"
	if got := s.Text(); !strings.HasSuffix(got, want) {
		t.Errorf("got\n%s", got)
	}
}

func TestAStoryThatFitsWithoutItsBlankLinesIsWholeAndToldOnce(t *testing.T) {
	explanation := strings.Repeat("A stack:\n  a frame\n  its caller\n\n", 12) + "The last frame.\n"
	log := summarize("//a:b", &engine.Result{Verdict: engine.Fail, Message: "data race", Explanation: explanation}).Text()
	if strings.Count(log, "\n") > screenLines || strings.Count(log, "A stack:") != 12 || !strings.Contains(log, "The last frame.") {
		t.Errorf("got\n%s", log)
	}
}
