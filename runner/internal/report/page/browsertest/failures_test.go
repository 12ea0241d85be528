package browsertest

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/report/page"
)

func TestTheShrunkViewHasItsOwnHeadline(t *testing.T) {
	b := open(t, twoFailures())
	b.visit("#failure=2")
	b.lists(".failure[open] .headline", "db: lost k0")
	b.press(".versions button:last-child", kb.Enter)
	b.lists(".failure[open] .headline", "db: lost k3")
	b.press(".versions button", kb.Enter)
	b.lists(".failure[open] .headline", "db: lost k0")
}

func TestAFailureSaysWhyItWasNotShrunk(t *testing.T) {
	p := twoFailures()
	p.Runs = p.Runs[:1]
	p.Runs[0].NotShrunk, p.Runs[0].ShrinkCommand = "there was no time", "shrink it"
	b := open(t, p)
	b.shows(".unshrunk", "Not shrunk: there was no time.")
	b.lists(".command code", "shrink it", "bazel run //svc:sim.replay -- --seed 1")
	b.visit("#failure=2")
	b.shows(".unshrunk", "only for its first failures")
	b.lists(".command code", "bazel run //svc:sim.replay -- --seed 18446744073709551615")
}

// TestEveryCommandOfAPageRuns, in runner/cmd/seedfall, runs such commands.
func TestEachEventOffersTheDebugger(t *testing.T) {
	b := open(t, twoFailures())
	b.visit("#failure=2&event=300")
	b.lists(".command code", "bazel run //svc:sim.replay -- --seed 18446744073709551615",
		"bazel run //svc:sim.debug -- --seed 18446744073709551615 --at 3s")
	b.visit("#failure=2&view=shrunk&event=1")
	b.lists(".command code", `bazel run //svc:sim.replay -- --schedule 'out/it'\''s shrunk.json'`,
		`bazel run //svc:sim.debug -- --schedule 'out/it'\''s shrunk.json' --at 0.02s`)

	// The list cuts a time off at microseconds, and the command must not.
	s := newStory("db", "hello", 0)
	s.result.Time, s.result.TestFilter = 100_000*plan.Second, "Test1"
	s.recorded.Add(trace.Event{At: 86_400*plan.Second + 1, Node: "db", Kind: trace.Log})
	m := manifestOf("//svc:sim")
	m.Commands.Filtered = "{command} --run {filter}"
	b = open(t, page.OfRun(m, s.plan, s.result, &s.recorded, ""))
	b.press("canvas", kb.Home)
	b.lists(".selection .command code", "bazel run //svc:sim.debug -- --seed 18446744073709551615 --at 86400.000000001s --run Test1")
}
