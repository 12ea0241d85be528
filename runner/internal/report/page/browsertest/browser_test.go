// Package browsertest tests report.html in headless Chromium.
package browsertest

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/seedfall/seedfall/runner/internal/report/page"
)

// browser is nil if there is no Chromium.
var browser context.Context

func TestMain(m *testing.M) {
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		// Ubuntu 24.04 denies the sandbox its namespaces. The browser opens only the pages that these tests write.
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.NoSandbox,
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WindowSize(1280, 900))
		allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
		defer stop()
		browser, stop = chromedp.NewContext(allocator)
		defer stop()
		if err := chromedp.Do(browser); err != nil {
			panic(err)
		}
		break
	}
	m.Run()
}

// selected is the row of the selected event.
const selected = `.event[aria-selected="true"]`

type tab struct {
	t   *testing.T
	ctx context.Context
	// file is the page's address, with nothing after a #.
	file string
}

// open shows a page from a file. The test fails if the page throws, logs, or asks for any other resource.
func open(t *testing.T, p *page.Page) *tab {
	t.Helper()
	if browser == nil {
		t.Skip("Chromium is not installed: put chromium on the PATH, or name it in $CHROMIUM")
	}
	path := filepath.Join(t.TempDir(), "report.html")
	if err := p.Save(path); err != nil {
		t.Fatal(err)
	}
	address := (&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()
	ctx, closeTab := chromedp.NewContext(browser)
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	var mu sync.Mutex
	var problems []string
	t.Cleanup(func() {
		closeTab()
		cancel()
		mu.Lock()
		defer mu.Unlock()
		for _, problem := range problems {
			t.Error(problem)
		}
	})
	err := chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			problems = append(problems, fmt.Sprint("the page threw ", e.ExceptionDetails.Exception.Description))
		case *log.EventEntryAdded:
			if e.Entry.Level == "error" {
				problems = append(problems, "the browser logged "+e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if e.Request.URL != address && !strings.HasPrefix(e.Request.URL, "data:") {
				problems = append(problems, "the page asked for "+e.Request.URL)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	b := &tab{t, ctx, address}
	b.do(chromedp.Navigate(address))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// visit loads the page afresh at a place, as someone who was sent the link does.
func (b *tab) visit(place string) {
	b.t.Helper()
	b.do(chromedp.Navigate("data:,"), chromedp.Navigate(b.file+place))
}

// eval evaluates an expression once the page has drawn. $ and $$ are querySelector and querySelectorAll, and box gives
// an element's rectangle in the window.
func eval[T any](b *tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](`new Promise((done) => requestAnimationFrame(() => setTimeout(done))).then(() => {
		const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];
		const box = (s) => $(s).getBoundingClientRect();
		return `+expression+`;
	})`, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

// shows requires the text of an element to have each phrase.
func (b *tab) shows(selector string, phrases ...string) {
	b.t.Helper()
	text := eval[string](b, fmt.Sprintf("$(%q).textContent", selector))
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			b.t.Errorf("%s lacks %q: %.2000s", selector, phrase, text)
		}
	}
}

func (b *tab) holds(expression string) {
	b.t.Helper()
	if !eval[bool](b, expression) {
		b.t.Errorf("false: %s", expression)
	}
}

// await waits for what the page does after a delay.
func (b *tab) await(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); !eval[bool](b, expression); {
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s", expression)
		}
	}
}

// lists requires the elements that match to have exactly these texts.
func (b *tab) lists(selector string, want ...string) {
	b.t.Helper()
	if got := eval[[]string](b, fmt.Sprintf("$$(%q).map((e) => e.textContent)", selector)); !slices.Equal(got, want) {
		b.t.Errorf("%s: got %q, want %q", selector, got, want)
	}
}

// filter types a new query.
func (b *tab) filter(query string) {
	b.t.Helper()
	b.holds(`($("input").select(), true)`)
	b.press("input", kb.Backspace+query)
}

// press focuses an element, and types.
func (b *tab) press(selector, keys string) {
	b.t.Helper()
	b.holds(fmt.Sprintf("($(%q).focus(), document.activeElement === $(%[1]q))", selector))
	b.do(chromedp.KeyEvent(keys))
}
