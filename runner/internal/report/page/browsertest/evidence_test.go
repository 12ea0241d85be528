package browsertest

import (
	"math"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/report/likelihood"
	"github.com/seedfall/seedfall/runner/internal/report/page"
)

// withCause is the page of a failure that became certain at the power loss, and needs no other fault.
func withCause() *page.Page {
	s := newStory("db", "hello", 1000)
	before := likelihood.Point{At: 3*plan.Second - 1, Futures: 20, High: 0.16}
	after := likelihood.Point{At: 3 * plan.Second, Futures: 20, Chance: 1, Low: 0.84, High: 1}
	last := after
	last.At = s.result.Time + 1
	p := s.alone()
	p.Runs[0].Cause = &likelihood.Chart{
		Points: []likelihood.Point{{Futures: 20}, before, after, last},
		Jumps:  []likelihood.Jump{{Before: before, After: after, Between: 1}},
		Needed: s.result.Faults[:1],
	}
	return p
}

func writeSkew() *story {
	s := withHistory(
		`{"process":1,"type":"invoke","f":"txn","value":[["r","x",null],["w","y",1]]}`,
		`{"process":2,"type":"invoke","f":"txn","value":[["r","y",null],["w","x",1]]}`,
		`{"process":1,"type":"ok","f":"txn","value":[["r","x",null],["w","y",1]]}`,
		`{"process":2,"type":"ok","f":"txn","value":[["r","y",null],["w","x",1]]}`)
	s.result.Class = engine.Isolation
	s.result.Evidence = &engine.Evidence{
		Anomaly: "G2",
		Transactions: []engine.Operation{
			{Name: "T0", Call: 1 * plan.Second, Return: 3 * plan.Second, Outcome: "ok"},
			{Name: "T1", Call: 2 * plan.Second, Return: 4 * plan.Second, Outcome: "ok"},
		},
		Cycle: []engine.Edge{{From: "T0", To: "T1", Kind: "rw"}, {From: "T1", To: "T0", Kind: "rw"}},
	}
	return s
}

func TestTheChartLinesUpWithItsAxisAndTheLanes(t *testing.T) {
	b := open(t, withCause())
	for _, keys := range []string{"", "]++", kb.ArrowLeft} {
		b.press("canvas", keys+kb.Escape)
		// The tick of 3s, the jump, the mark of the needed fault and the lanes' flag are all of one moment.
		at := eval[[]float64](b, `[
			$$(".chance text").find((e) => /^3(\.0+)?s$/.test(e.textContent)).previousSibling,
			$(".chance .dashed"), $(".chance .needed line"), $$(".dot").findLast((e) => e.ariaLabel.startsWith("3.0")),
		].map((e) => e.getBoundingClientRect()).map(({ left, right }) => (left + right) / 2).concat(`+firstFlag+`[0])`)
		if math.Abs(slices.Max(at)-slices.Min(at)) > 2 {
			t.Errorf("after %q they are at %v", keys, at)
		}
	}
	b.press("canvas", "0")
	b.holds(`$$(".dot").length === 4`)
	b.holds(`$$(".dot").at(-1).getAttribute("cy") === $$(".chance text").find((e) => e.textContent === "100%").previousSibling.getAttribute("y1")`)
}

func TestTheChartShowsWhichFaultsWereNeeded(t *testing.T) {
	b := open(t, withCause())
	b.lists(".chance .needed", "needed: crash")
	b.lists(".cause .needed", "3.000000s db crash")
	b.press(".chance .needed", kb.Enter)
	b.shows(selected, "needed POWER LOSS")
	b.filter("fault")
	b.lists(".event .text", "needed POWER LOSS: hello", "partition hello")
}

func TestAnAnomalyAndItsEdgesAreExplained(t *testing.T) {
	b := open(t, writeSkew().alone())
	b.shows(".terms", "G2 is a cycle", "write skew", "rw read-write: the first read a key")
	b.holds(`!$(".terms").textContent.includes("write-write")`)
	b.press(".evidence svg [role=button]:last-child", kb.Enter)
	b.shows(selected, "invoke T1 ")
}

func TestTabReachesEveryPart(t *testing.T) {
	order := writeSkew()
	ops := order.result.Evidence.Transactions
	order.result.Evidence = &engine.Evidence{Ordered: ops[:1], Stuck: &ops[1]}
	order.result.Stack = "goroutine 1"
	for _, p := range []*page.Page{twoFailures(), withCause(), writeSkew().alone(), order.alone()} {
		b := open(t, p)
		b.visit("#failure=2&event=1")
		// Whatever reacts to the pointer or scrolls is a part. The list's rows are reached with the arrows.
		parts := eval[int](b, `(() => {
			const reacts = (e) => ["pointer", "grab"].includes(getComputedStyle(e).cursor);
			const scrolls = (e) => /auto/.test(getComputedStyle(e).overflow) && !e.querySelector("[role=button]");
			window.parts = new Set($$("main *").filter((e) => e.checkVisibility() && (e.matches("input") || scrolls(e) || reacts(e) && !reacts(e.parentElement))));
			addEventListener("focusin", (e) => parts.delete(e.target));
			$("header a, header button").focus();
			return parts.size;
		})()`)
		for range parts + 5 {
			b.do(chromedp.KeyEvent(kb.Tab))
		}
		if missed := eval[[]string](b, `[...parts].map((e) => e.outerHTML.slice(0, 100))`); parts < 10 || len(missed) > 0 {
			t.Errorf("of %d parts, Tab missed %q", parts, missed)
		}
	}
}
