package replay

import (
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/report"
)

func everything(trace.Event) bool { return true }

// Any file can be read as a trace, and any text that a guest prints reads back as the one event that it was.
func FuzzParseTrace(f *testing.F) {
	f.Add("   1.000000s  db  log      hello\n99999999999999.000000s  *  fault\n[3 lines left out]")
	f.Add(" \x1b\xff\t")
	f.Fuzz(func(t *testing.T, s string) {
		var file, line differ
		if !file.parse(s, everything) && len(file.other) > 0 {
			t.Errorf("no trace, but the events %v", file.other)
		}
		if err := file.print(&strings.Builder{}, 8); err != nil {
			t.Fatal(err)
		}
		e := trace.Event{At: 1234567891, Node: "db", Kind: trace.Log, Text: s}
		if line.parse(report.Event(e, 8), everything); !slices.Equal(line.other, []trace.Event{printed(e)}) {
			t.Errorf("%q read back as %+v", s, line.other)
		}
	})
}
