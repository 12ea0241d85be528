package browsertest

import (
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/seedfall/seedfall/engine/plan"
)

func TestARowShowsAnOperationsArgumentAndResult(t *testing.T) {
	b := open(t, withHistory(
		`{"process":1,"type":"invoke","f":"put","key":"y","value":"7"}`,
		`{"process":2,"type":"invoke","f":"get","key":"y","value":""}`,
		`{"process":1,"type":"ok","f":"put","key":"y","value":""}`,
		`{"process":2,"type":"ok","f":"get","key":"y","value":"7"}`,
		`{"process":1,"type":"invoke","f":"cas","key":"y","value":["1","2"]}`,
		`{"process":1,"type":"fail","f":"cas"}`,
		`{"process":2,"type":"invoke","f":"get","key":"z"}`,
		`{"process":2,"type":"ok","f":"get","value":""}`,
		`{"process":1,"type":"invoke","f":"put","key":"y","value":""}`,
	).alone())
	b.lists(".event .text",
		`invoke put("y", "7") → ok  #1`, `invoke get("y") → "7"  #2`, `ok put("y", "7") → ok  #1`, `ok get("y") → "7"  #2`,
		`invoke cas("y", ["1","2"]) → failed  #1`, `fail cas("y", ["1","2"]) → failed  #1`,
		`invoke get("z") → ""  #2`, `ok get("z") → ""  #2`, `invoke put("y", "") → unknown  #1`)
}

func TestAHealIsNotAFault(t *testing.T) {
	b := open(t, newStory("db", "hello", 1000).alone())
	b.lists("button.tone-fault, button.tone-heal", "fault 2", "heal 1")
	b.press("canvas", "]]]")
	b.shows(selected, "partition hello")
}

// inSight is the times of the list's first and last rows that can be seen, in seconds.
const inSight = `$$(".event").filter((e) => e.getBoundingClientRect().top >= box(".events").top - 1 && e.getBoundingClientRect().bottom <= box(".events").bottom + 1)
	.map((e) => parseFloat(e.textContent)).filter((_, i, all) => i === 0 || i === all.length - 1)`

func TestTheListFollowsThePicture(t *testing.T) {
	b := open(t, newStory("db", "hello", 1000).alone())
	for _, step := range []struct {
		keys  string
		shown float64
	}{
		{"", 9.99}, {"+", 2.5}, {kb.ArrowRight, 3.5}, {"]", 3}, {"+", 3}, {strings.Repeat(kb.ArrowRight, 4), 3.75}, {kb.Escape + "0", 9.99},
	} {
		b.press("canvas", step.keys)
		if rows := eval[[2]float64](b, inSight); step.shown < rows[0] || step.shown > rows[1] {
			t.Errorf("after %q the list shows %v, and not %v", step.keys, rows, step.shown)
		}
	}
}

func TestTheWholeLineIsInSightAndUpToDate(t *testing.T) {
	long := strings.Repeat("word ", 380)
	s := newStory("db", long, 100)
	s.result.Message = "lost"
	for _, name := range strings.Split("abcdefghijklmnopqrstuvwxyz", "") {
		s.plan.Nodes[name] = plan.Node{} // The picture is taller than the window.
	}
	b := open(t, s.alone())
	b.press("canvas", "]")
	b.holds(`(scrollTo(0, 0), box(".events").top > innerHeight)`)
	b.holds(`box(".selection").height > 0 && box(".selection").top >= 0 && box(".selection").bottom <= innerHeight`)
	b.lists(".whole", "3.000000s  db  fault  POWER LOSS: "+long)

	// It does not cover the row that it repeats.
	b.holds(`($(".events").scrollIntoView(false), true)`)
	b.press(".events", kb.End)
	b.holds("box(`" + selected + "`).bottom <= box('.selection').top + 1")

	b.press("canvas", kb.Home+"]]")
	b.shows(".whole", "partition")
	b.filter("send")
	b.holds(`$(".selection").hidden`)
	b.press("input", kb.Enter)
	b.shows(".whole", "send 9 B")
	b.press("canvas", kb.Escape)
	b.holds(`$(".selection").hidden`)
}

// clipboard returns what was last copied.
func (b *tab) clipboard() string {
	b.t.Helper()
	return eval[string](b, `navigator.clipboard.readText()`)
}

func (b *tab) allowClipboard(setting cdpbrowser.PermissionSetting) {
	b.t.Helper()
	for _, name := range []string{"clipboard-read", "clipboard-write"} {
		params := cdpbrowser.SetPermissionParams{Permission: &cdpbrowser.PermissionDescriptor{Name: name}, Setting: setting}
		if _, err := chromedp.CallBrowser(b.ctx, cdpbrowser.SetPermission, params); err != nil {
			b.t.Fatal(err)
		}
	}
}

func TestAnEventCanBeSelectedAndCopied(t *testing.T) {
	b := open(t, newStory("db", "hello", 1000).alone())
	b.allowClipboard(cdpbrowser.PermissionSettingGranted)
	pressCopy := func() {
		b.do(chromedp.KeyEvent("c", chromedp.KeyModifiers(kb.ModifierCtrl), func(p *input.DispatchKeyEventParams) { p.Commands = []string{"copy"} }))
	}
	b.press(".events", "]")
	if pressCopy(); b.clipboard() != "3.000000s  db  fault  POWER LOSS: hello" {
		t.Errorf("the shortcut copied %q", b.clipboard())
	}

	// A drag over another row selects its text, and not its event.
	text := eval[struct{ Left, Right, Top float64 }](b, `box("#timeline-0-event-304 .text").toJSON()`)
	b.do(chromedp.DragAndDropXY(text.Left+1, text.Top+8, text.Right+20, text.Top+8))
	b.shows(selected, "POWER LOSS")
	if pressCopy(); strings.TrimSpace(b.clipboard()) != "hello line 304." {
		t.Errorf("a drag and the shortcut copied %q", b.clipboard())
	}
	b.do(chromedp.DragAndDropXY(text.Left+1, text.Top-14, text.Right+20, text.Top+8))
	if pressCopy(); !strings.HasSuffix(strings.TrimSpace(b.clipboard()), "#60\n3.040000s db log hello line 304.") {
		t.Errorf("a drag over two rows copied %q", b.clipboard())
	}
}

func TestACopyButtonCopiesAndResets(t *testing.T) {
	b := open(t, newStory("db", "hello", 100).alone())
	b.allowClipboard(cdpbrowser.PermissionSettingGranted)
	b.press("canvas", "]")
	b.holds(`(window.said = [], new MutationObserver(([{ target }]) => said.push(target.textContent)).observe($(".selection"), { childList: true, subtree: true }), true)`)
	b.press(".selection .copy", kb.Enter)
	b.await(`said.join() === "Copied,Copy"`)
	if got := b.clipboard(); got != "3.000000s  db  fault  POWER LOSS: hello" {
		t.Errorf("copied %q", got)
	}

	b.allowClipboard(cdpbrowser.PermissionSettingDenied)
	b.press(".selection .command .copy", kb.Enter)
	b.await(`said[2] === "Selected" && getSelection().toString().startsWith("bazel run //svc:sim.debug")`)
}
