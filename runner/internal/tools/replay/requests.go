package replay

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// maxListed bounds the bytes of a list of requests.
const maxListed = 256 << 20

// requestList has the lines of --requests. They are told as they end, and printed in the order in which they were sent.
type requestList struct {
	lines               []requestLine
	size, all, overflow int
}

type requestLine struct {
	start plan.Duration
	text  string
}

func (l *requestList) add(e trace.Event, f *filter, width int) {
	if e.Type != trace.TypeRequestEnd {
		return
	}
	l.all++
	e.At, e.Text = e.Exchange.Start, report.Request(&e.Exchange, width)
	if !f.shows(e) {
		return
	}
	if l.size += len(e.Text); l.size > maxListed {
		l.overflow++
		return
	}
	l.lines = append(l.lines, requestLine{e.At, e.Text})
}

// print leaves an error for out's Flush.
func (l *requestList) print(out *bufio.Writer) {
	slices.SortStableFunc(l.lines, func(a, b requestLine) int { return cmp.Compare(a.start, b.start) })
	for _, line := range l.lines {
		_, _ = out.WriteString(line.text)
	}
	switch {
	case l.overflow > 0:
		_, _ = fmt.Fprintf(out, "[%s left out; choose some with --from, --node or --grep]\n", text.Count(l.overflow, "request"))
	case l.all == 0:
		_, _ = out.WriteString("The run has no requests that can be read: HTTP, gRPC, Redis or PostgreSQL, over TCP.\n")
	case len(l.lines) == 0:
		_, _ = fmt.Fprintf(out, "None of the run's %s matches.\n", text.Count(l.all, "request"))
	}
}
