package browsertest

import (
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// place is what a reader sees of the last open failure, and the page's colour.
const place = `(() => {
	const card = $$(".failure[open]").at(-1), seen = (s) => [...card.querySelectorAll(s)].filter((e) => e.checkVisibility());
	return [
		...seen(".headline, [aria-pressed=true], .view, .whole, [aria-selected=true]").map((e) => e.textContent),
		seen("input")[0].value, getComputedStyle(document.body).backgroundColor,
	];
})()`

func TestALinkAndAReloadReturnToThePlace(t *testing.T) {
	b := open(t, twoFailures())
	const shrunk = ".failure:nth-of-type(2) .versions ~ div:last-of-type "
	b.press("#theme", kb.Enter+kb.Enter)
	b.press(".failure:nth-of-type(2) > summary", kb.Enter)
	b.press(".versions button:last-child", kb.Enter)
	b.press(shrunk+"button.tone-net", kb.Enter)
	b.press(shrunk+"input", "k3 db|a&b=#%")
	b.press(shrunk+"canvas", "]++"+kb.ArrowDown)
	b.await(`location.hash.includes("event=152")`)
	want, link := eval[[]string](b, place), eval[string](b, "location.hash")
	for _, part := range []string{"db: lost k3", "Shrunk · 1 fault", "3.040000s  db  disk  write /lost k3 at 152", "k3 db|a&b=#%", "rgb(16, 18, 22)"} {
		if !slices.Contains(want, part) {
			t.Errorf("the page lacks %q: %q", part, want)
		}
	}
	b.shows(shrunk+".view", "2.250000s to 4.750000s")

	for name, arrive := range map[string]func(){
		"a reload": func() { b.do(chromedp.Reload()) },
		"a link":   func() { b.visit(link) },
		"a link pasted into the open page": func() {
			b.visit("")
			eval[string](b, "location.hash = `"+link+"`")
			b.await(`$(".addressed") !== null`)
		},
	} {
		arrive()
		if got := eval[[]string](b, place); !slices.Equal(got, want) {
			t.Errorf("after %s to %s:\ngot  %q\nwant %q", name, link, got, want)
		}
		if top := eval[float64](b, `box(".failure[open]").top / innerHeight`); top < -0.01 || top > 0.5 {
			t.Errorf("after %s the failure starts %.2f windows down", name, top)
		}
	}
}

func TestThePageOfOneRunKeepsItsPlace(t *testing.T) {
	b := open(t, newStory("db", "hello", 1000).alone())
	b.press("canvas", "]+")
	b.await(`location.hash === "#from=1.5s&to=6.5s&event=300"`)
	b.do(chromedp.Reload())
	b.shows(".view", "1.500000s to 6.500000s")
	b.shows(selected, "POWER LOSS")
	b.press("canvas", "0"+kb.Escape)
	b.await(`location.hash === ""`)
}

func TestALinkToASection(t *testing.T) {
	b := open(t, twoFailures())
	b.press("nav a:last-child", kb.Enter)
	b.await(`location.hash === "#section=faults"`)
	b.visit("#section=faults")
	b.holds(`scrollY > 0 && box("#faults").top < innerHeight`)
}

func TestAnAddressThatMakesNoSenseOpensTheFirstFailure(t *testing.T) {
	b := open(t, twoFailures())
	for _, link := range []string{"#failure=3", "#failure=0", "#failure=-1&theme=pink", "#%ff%", "#failure=1&view=shrunk&event=7"} {
		b.visit(link)
		b.lists(".failure[open] .headline", "out of range")
	}
	for _, rest := range []string{"from=9s&to=1s", "from=x&to=1.2.3s", "from=-5s&to=1e99h&event=1000", "from=0s&to=99999h", "event=1.5&hide=nothing"} {
		b.visit("#failure=2&" + rest)
		b.shows(".view", "0.000000s to 10.000000s · 1,000 events in all.")
		b.lists(selected)
	}
}
