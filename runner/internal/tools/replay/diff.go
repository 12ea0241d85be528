package replay

import (
	"context"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

const (
	// maxTrace bounds the bytes of the trace that a run is compared with.
	maxTrace = 256 << 20
	// diffContext is how many events are shown on either side of a difference.
	diffContext = 4
)

// differ finds where a run's events first differ from those of another trace. Both are taken as they are printed.
type differ struct {
	name  string
	other []trace.Event
	// partial is whether other is only the start of its trace.
	partial bool

	// alike counts the events that are the same but for their times, and after has the run's next few.
	alike int
	after []trace.Event
	// shifted is the first of those whose time differs, from 1, and shiftedTo its time in the run.
	shifted   int
	shiftedTo plan.Duration
}

// printed is an event as its line shows it, less the spaces that an editor may trim.
func printed(e trace.Event) trace.Event {
	return trace.Event{At: e.At - e.At%plan.Microsecond, Node: e.Node, Kind: e.Kind, Text: strings.Trim(text.Line(e.Text), " \t")}
}

// newDiffer reads the file of --diff. If that is a schedule, it runs it in place of job's.
func (o *options) newDiffer(ctx context.Context, children *pool.Pool, job pool.Job, p *plan.Plan) (*differ, error) {
	content, err := text.ReadFile(o.diffFile, maxTrace)
	if err != nil {
		return nil, status.Badf("--diff: %s: %w", o.diff, err)
	}
	d := &differ{name: text.Line(o.diff)}
	if !strings.HasPrefix(strings.TrimSpace(content), "{") {
		if !d.parse(content, o.shows) {
			return nil, status.Badf("--diff: %s is neither a schedule nor a trace that replay printed", o.diff)
		}
		return d, nil
	}
	s, err := schedule.Read(o.diffFile, p)
	if err != nil {
		return nil, err
	}
	size := 0
	other := pool.Job{Inputs: job.Inputs, Watchdog: job.Watchdog, Seed: s.Seed, Follow: true, Schedule: s.Faults, Overrides: s.Overrides, Requests: true}
	_, err = children.Run(ctx, other, func(e trace.Event) {
		if !o.shows(e) {
			return
		}
		size += 64 + len(e.Text)
		if d.partial = size > maxTrace; !d.partial {
			d.other = append(d.other, printed(e))
		}
	})
	return d, err
}

var (
	traceLine = regexp.MustCompile(`^ *(\d+\.\d{6}s)  (\S+) +([a-z]+)\b`)
	traceGap  = regexp.MustCompile(`^\[\d+ lines? left out`)
)

// parse takes the events among any other lines, and reports whether there were some.
func (d *differ) parse(content string, shows func(trace.Event) bool) (found bool) {
	for line := range strings.SplitSeq(content, "\n") {
		if d.partial = traceGap.MatchString(line); d.partial {
			break
		}
		parts := traceLine.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		at, err := time.ParseDuration(parts[1])
		if err != nil {
			continue
		}
		e := trace.Event{At: plan.Duration(at), Node: strings.TrimPrefix(parts[2], "*"), Kind: trace.Kind(parts[3]), Text: line[len(parts[0]):]}
		if found = true; shows(e) {
			d.other = append(d.other, printed(e))
		}
	}
	return found
}

// add takes in the run's next event.
func (d *differ) add(e trace.Event) {
	if len(d.after) == diffContext {
		return
	}
	if e = printed(e); len(d.after) == 0 && d.alike < len(d.other) {
		if was := d.other[d.alike]; was.Node == e.Node && was.Kind == e.Kind && was.Text == e.Text {
			if d.alike++; was.At != e.At && d.shifted == 0 {
				d.shifted, d.shiftedTo = d.alike, e.At
			}
			return
		}
	}
	d.after = append(d.after, e)
}

func (d *differ) print(w io.Writer, width int) error {
	var b strings.Builder
	lines := func(mark string, events []trace.Event) {
		for _, e := range events {
			b.WriteString(mark + report.Event(e, width))
		}
	}
	side := func(mark string, events []trace.Event) {
		if lines(mark, events); len(events) < diffContext && !d.partial {
			b.WriteString(mark + "   (the end)\n")
		}
	}
	if d.shifted > 0 {
		was := d.other[d.shifted-1]
		is := was
		is.At = d.shiftedTo
		fmt.Fprintf(&b, "The times first differ at event %d (- %s, + this run):\n", d.shifted, d.name)
		lines("-", []trace.Event{was})
		lines("+", []trace.Event{is})
		b.WriteString("\n")
	}
	switch rest := d.other[d.alike:]; {
	case len(rest) == 0 && d.partial:
		fmt.Fprintf(&b, "This run starts with the same %s as %s, which lacks what comes next.\n", text.Count(d.alike, "event"), d.name)
	case len(rest)+len(d.after) == 0:
		fmt.Fprintf(&b, "This run has the same %s as %s.\n", text.Count(d.alike, "event"), d.name)
	default:
		fmt.Fprintf(&b, "The events first differ at event %d (- %s, + this run):\n", d.alike+1, d.name)
		lines(" ", d.other[max(0, d.alike-diffContext):d.alike])
		side("-", rest[:min(len(rest), diffContext)])
		side("+", d.after)
	}
	_, err := io.WriteString(w, b.String())
	return err
}
