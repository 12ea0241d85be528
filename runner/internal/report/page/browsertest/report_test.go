package browsertest

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/report/likelihood"
	"github.com/seedfall/seedfall/runner/internal/report/summaryfile"
)

// hostile would end the script, comment out the rest, add elements and fill the page's own blanks, were it not text.
const hostile = `</script><!--<script>"'><img src=x onerror="window.hacked=1"><b id=hacked>&lt;{{script}}{{data}}${1}`

func TestHostileTextStaysText(t *testing.T) {
	words := hostile + "\u202e\x1b[2J\xff"
	s := newStory(hostile, words, 100)
	op := engine.Operation{Name: words, Text: words, State: words, Call: plan.Second, Return: 2 * plan.Second, Outcome: "ok"}
	r := s.result
	r.Where, r.Stack, r.Explanation, r.Unsupported = words, words, words, map[string]int{words: 1}
	r.Properties = []engine.Property{{Kind: engine.Sometimes, Message: words, Where: words}}
	r.Evidence = &engine.Evidence{Key: words, Initial: words, Ordered: []engine.Operation{op}, Stuck: &op}
	cycle := &engine.Result{Seed: 1, Verdict: engine.Unsupported, Message: words, Evidence: &engine.Evidence{
		Anomaly: words, Transactions: []engine.Operation{op, op}, Cycle: []engine.Edge{{To: words, Kind: "rw", Text: words}, {Kind: "ww"}},
	}}
	p := s.sweep(hostile, cycle)
	p.Runs[0].Cause = &likelihood.Chart{Points: []likelihood.Point{{}}, Jumps: []likelihood.Jump{{Events: []trace.Event{{Node: words, Text: words}}}}}
	p.Runs[0].Shrunk = s.alone().Runs[0]
	p.Summary.Cases = []summaryfile.Case{{Name: words, Status: 1, Text: words}}

	b := open(t, p)
	b.press(".versions button:last-child", kb.Enter)
	b.holds(`$$("canvas").map((canvas) => canvas.clientWidth > 0).join() === "false,true"`)
	b.press(".versions button", kb.Enter)
	b.press(".failure:nth-of-type(2) > summary", kb.Enter)
	b.press("canvas", "]")
	for _, selector := range []string{"header", ".failure summary", selected, ".evidence", ".cause", "#properties", "#faults", "#cases", ".evidence ol"} {
		b.shows(selector, hostile)
	}
	b.shows(selected+" span:nth-child(2)", hostile)
	b.shows(".command", "--seed 18446744073709551615")
	b.holds(`!window.hacked && !$("#hacked") && !$("img") && $$("script:not([type='application/json'])").length === 1`)
	b.holds(`!/[\u202e\x1b]/.test($("main").textContent + document.title)`)
	if eval[bool](b, `document.documentElement.scrollWidth > innerWidth`) {
		t.Errorf("these widen the page: %s", eval[string](b, `$$("main *").filter((e) => e.getBoundingClientRect().right > innerWidth).map((e) => e.outerHTML.slice(0, 60)).join()`))
	}
}

func TestTheKeyboardDrivesATimeline(t *testing.T) {
	b := open(t, newStory("db", "hello", 1000).alone())
	b.shows("h1", "Seed 18446744073709551615: fail")
	b.shows(".view", "0.000000s to 10.000000s", "1,000 events")
	b.shows(".events", "line 999.")
	for _, step := range []struct{ keys, selector, want string }{
		{"+", ".view", "2.500000s to 7.500000s"},
		{kb.ArrowRight, ".view", "3.500000s to 8.500000s"},
		{"]", selected, "3.000000s db fault POWER LOSS"},
		{"", ".view", "0.500000s to 5.500000s"},
		{"]", selected, "partition hello"},
		{"[" + kb.ArrowDown, selected, "send 9 B to db:80"},
		{kb.Home, selected, "start hello"},
		{kb.End + kb.ArrowUp, selected, "ok put"},
		{"0", ".view", "0.000000s to 10.000000s"},
		{strings.Repeat("+", 30), ".view", "9.979999s to 9.980000s"},
	} {
		b.press("canvas", step.keys)
		b.shows(step.selector, step.want)
	}
	b.press("canvas", "/")
	b.holds(`document.activeElement === $("input")`)
	b.do(chromedp.KeyEvent(kb.Backspace + "LINE 504."))
	b.shows(".events", "5.040000s db log")
	b.shows(".view", "1 match")
	b.press("button.tone-log", " ")
	b.shows(".view", "0 match")
}

func TestThePointerDrivesATimeline(t *testing.T) {
	b := open(t, newStory("db", "hello", 1000).alone())
	at := eval[[]float64](b, firstFlag)
	b.do(chromedp.MouseClickXY(at[0], at[1]))
	b.shows(selected, "POWER LOSS")
	b.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(2)))
	b.shows(".view", "2.2", "to 4.7")
}

func TestLightAndDark(t *testing.T) {
	b := open(t, newStory("db", "hello", 100).alone())
	const look = `[getComputedStyle(document.body).backgroundColor, $("canvas").toDataURL()]`
	prefer := func(scheme string) [2]string {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
			t.Fatal(err)
		}
		return eval[[2]string](b, look)
	}
	light, dark := prefer("light"), prefer("dark")
	// The browser restyles the page at once, and tells its scripts some frames later.
	for frames := 0; dark[1] == light[1] && frames < 600; frames++ {
		dark = eval[[2]string](b, look)
	}
	if light[0] == dark[0] || light[1] == dark[1] {
		t.Errorf("the page or its canvas is the same in light and dark: %s and %s", light[0], dark[0])
	}
	if b.press("#theme", kb.Enter); eval[[2]string](b, look) != light {
		t.Error("the button does not override the system's choice")
	}
}

func TestASweepThatPasses(t *testing.T) {
	s := newStory("db", "", 10)
	s.result.Verdict = engine.Pass
	var others []*engine.Result
	for seed := range uint64(99) {
		others = append(others, &engine.Result{Seed: seed, Verdict: engine.Pass, Faults: s.result.Faults, Coverage: engine.Coverage{"db": {7}}})
	}
	b := open(t, s.sweep("//svc:sim", others...))
	b.shows("h1", "Passed: 100 seeds")
	b.shows("#utilization", "Probably not.", "one run in 33", "Basic blocks reached · 3")
	b.shows("#faults", "crash", "100")
	b.holds(`!$("#failures") && $$("#utilization path.line").every((path) => path.getTotalLength() > 400)`)
}

// What keeps a long timeline quick is that work follows the pixels and not the events, so that is what is counted.
func TestAHundredThousandEvents(t *testing.T) {
	b := open(t, newStory("db", "hello", 100_000).alone())
	b.shows(".view", "100,000 events")
	b.holds(`$$("*").length < 400`)
	type cost struct{ Shapes, Millis float64 }
	worst := eval[cost](b, `(() => {
		let shapes = 0;
		const worst = { Shapes: 0, Millis: 0 }, context = CanvasRenderingContext2D.prototype;
		for (const name of ["fillRect", "fillText", "fill"]) {
			const draw = context[name];
			context[name] = function (...args) { shapes++; draw.apply(this, args); };
		}
		for (const key of "0++++++++++++") {
			const start = performance.now();
			shapes = 0;
			$("canvas").dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
			worst.Shapes = Math.max(worst.Shapes, shapes);
			worst.Millis = Math.max(worst.Millis, performance.now() - start);
		}
		return worst;
	})()`)
	if worst.Shapes == 0 || worst.Shapes > 8000 {
		t.Errorf("a frame drew %v shapes", worst.Shapes)
	}
	t.Logf("loaded in %.0f ms; the slowest zoom took %.1f ms, and the fullest drew %v shapes",
		eval[float64](b, `performance.getEntriesByType("navigation")[0].domContentLoadedEventEnd`), worst.Millis, worst.Shapes)
	b.press("input", "line 54324.")
	b.shows(".events", "5.432400s")
}
