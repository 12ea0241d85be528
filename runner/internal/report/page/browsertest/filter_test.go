package browsertest

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/seedfall/seedfall/engine"
)

func TestAFilterLeavesTheFaults(t *testing.T) {
	b := open(t, newStory("db", "hello", 1000).alone())
	before := eval[[]float64](b, firstFlag)[0]
	b.filter("504.")
	b.lists(".event .text", "hello line 504.")
	if after := eval[[]float64](b, firstFlag)[0]; after != before || before > 600 {
		t.Errorf("the first flag was at %v, and is at %v", before, after)
	}
	b.press(`[aria-label="Next fault"]`, kb.Enter)
	b.lists(".event .text", "POWER LOSS: hello", "hello line 504.")
	b.press(`[aria-label="Next fault"]`, kb.Enter)
	b.shows(selected, "partition hello")
	b.press(`[aria-label="Previous fault"]`, kb.Enter)
	b.shows(selected, "POWER LOSS")
}

func TestWhatAFilterMatches(t *testing.T) {
	b := open(t, newStory("db", "hello", 1000).alone())
	for query, matches := range map[string]int{
		"disk": 200, "FAULT": 2, "heal": 1, "crash": 1, "workload": 595,
		"3.2s": 10, "3.2": 10, "3.200000s": 1, "3200ms": 1, "3s": 100, "3s..4s": 200, "9.9s..": 10, "..0.0s": 10,
		"504. line": 1, "log 3.2s": 2, "  db   disk  3.2s ": 2, "fault|heal": 3, "disk log": 0, "(": 199 + 196, "[.*": 0,
	} {
		b.filter(query)
		if want := fmt.Sprintf("of which %d match", matches); !eval[bool](b, fmt.Sprintf(`$(".view").textContent.includes(%q)`, want)) {
			t.Errorf("%q: got %q, want %q", query, eval[string](b, `$(".view").textContent`), want)
		}
	}
}

func TestAFilterFindsATransaction(t *testing.T) {
	var lines []string
	for i := range 160 {
		if i == 1 {
			lines = append(lines, `{"process":"stuck","type":"invoke","f":"txn","value":[]}`) // Later names are odd.
		}
		lines = append(lines, fmt.Sprintf(`{"process":1,"type":"invoke","f":"txn","value":[["r",%d,null]]}`, i),
			fmt.Sprintf(`{"process":1,"type":"ok","f":"txn","value":[["r",%d,7]]}`, i))
	}
	s := withHistory(lines...)
	s.result.Class, s.result.Time = engine.Isolation, 400e9
	b := open(t, s.alone())
	const t31 = `T31 txn([["r",15,null]]) → [["r",15,7]]  #1`
	b.filter("t31") // There is a T311 too.
	b.lists(".event .text", "invoke "+t31, "ok "+t31)
	b.filter("T31|T311")
	b.shows(".view", "4 match")
}
