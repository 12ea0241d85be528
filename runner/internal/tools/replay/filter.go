package replay

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// filter chooses the events to print. It never changes the run.
type filter struct {
	nodes, kinds []string
	from, to     time.Duration
	grep         string
}

func (f *filter) bind(flags *pflag.FlagSet) {
	flags.StringSliceVar(&f.nodes, "node", nil, "print only the events of these `NODES`, and those of the whole world")
	flags.StringSliceVar(&f.kinds, "kind", nil, "print only these `KINDS` of event: "+strings.Join(text.Strings(trace.Kinds...), ", "))
	flags.StringVar(&f.grep, "grep", "", "print only the events, or requests, that have `TEXT` in them")
	flags.DurationVar(&f.from, "from", 0, "print only events from this virtual `TIME` on")
	flags.DurationVar(&f.to, "to", math.MaxInt64, "print only events up to this virtual `TIME`")
	flags.Lookup("to").DefValue = "0" // Help leaves out a default of 0.
}

func (f *filter) validate(p *plan.Plan) error {
	machines := p.Machines()
	for _, node := range f.nodes {
		if !slices.Contains(machines, node) {
			return status.Badf("--node: %s", text.Unknown("node", node, machines))
		}
	}
	for _, kind := range f.kinds {
		if !slices.Contains(trace.Kinds, trace.Kind(kind)) {
			return status.Badf("--kind: %s", text.Unknown("kind", trace.Kind(kind), trace.Kinds))
		}
	}
	if f.from < 0 || f.to < 0 {
		return status.Badf("--from and --to count from the start of the run, so they cannot be negative")
	}
	if f.to < f.from {
		return status.Badf("--to %v is before --from %v", f.to, f.from)
	}
	return nil
}

func (f *filter) shows(e trace.Event) bool {
	// Times are compared as they are printed, so that one copied from a line includes that line.
	at := time.Duration(e.At)
	return at >= f.from && at.Truncate(time.Microsecond) <= f.to &&
		(len(f.nodes) == 0 || e.Node == "" || slices.Contains(f.nodes, e.Node) || slices.Contains(f.nodes, e.Exchange.To)) &&
		(strings.Contains(e.Text, f.grep) || strings.Contains(text.Line(e.Text), f.grep)) &&
		(len(f.kinds) == 0 || slices.Contains(f.kinds, string(e.Kind)))
}
