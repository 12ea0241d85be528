package engine

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// ConfiguredFaults lists the kinds of fault to which a plan gives a rate or a chance.
func ConfiguredFaults(p *plan.Plan) []plan.Kind { return faults.Configured(p) }

// handler is what a kind of timed fault does. Its row in package plan says all else. n is the node that the fault names,
// or nil for one of the whole world.
type handler struct {
	// draw, if set, fills in the By, Amount and Cuts of a fault from faults.Details. It returns false to drop the fault.
	// It must change nothing else, as it is skipped when a schedule is followed.
	draw func(c *cluster, n *node, f *plan.Fault) bool
	// apply makes the fault happen and says what came of it, or returns "" if it could not. The fault may come from a
	// schedule that a user has edited.
	apply func(s *supervisor, n *node, f *plan.Fault) string
	// undo is for a kind that lasts. It is called once f.For has passed or faults have stopped, and says what it did
	// unless it returns "".
	undo func(c *cluster, n *node, f *plan.Fault) string
}

// handlers is filled by the init functions of fault_*.go. A fault that strikes an operation has none: the system call
// that it strikes applies it, in package kernel.
var handlers = map[plan.Kind]handler{}

// injector applies the faults that package faults draws, or takes from a schedule.
type injector struct{ *supervisor }

// injectNext applies the timed fault that is due, unless it is to wait for its target.
func (in *injector) injectNext() {
	if due, now := in.env.Faults.Take(); now {
		in.injectAround(due.Fault, due.Focus)
	}
}

func (in *injector) inject(f plan.Fault) { in.injectAround(f, "") }

// injectAround applies a timed fault. If it is a partition that has yet to be drawn, focus is the node to cut off, or "".
func (in *injector) injectAround(f plan.Fault, focus string) {
	h, n := handlers[f.Kind], in.named(f.Node)
	if h.apply == nil || (n == nil) != f.Kind.OfWorld() || in.isClient(n) || n != nil && n.config.Spared(f.Kind.Spec()) {
		return
	}
	if !in.env.Faults.Following() && !in.draw(n, &f, focus) {
		return
	}
	in.net()
	if f.Note = h.apply(in.supervisor, n, &f); f.Note == "" {
		return
	}
	in.env.Faults.Record(f)
	in.begin(&f)
	if n != nil {
		in.update(n)
	}
}

// begin tells all concerned of a fault that has been applied and recorded.
func (in *injector) begin(f *plan.Fault) {
	var id int64
	if f.Kind.Spec().IsLasting() {
		id = in.active.add(*f)
		in.agenda.after(f.For, task{kind: taskEndFault, fault: id})
	}
	in.recordFault(trace.TypeFault, f, id, f.Note)
	in.env.Faults.Struck(in.env.Now, f, centre(f))
}

// centre returns the machine that a fault singles out, or "".
func centre(f *plan.Fault) string {
	if f.Node == "" && len(f.Cuts) > 0 && len(f.Cuts[0].From) > 0 {
		return f.Cuts[0].From[0]
	}
	return f.Node
}

// draw fills in a fault that has only its time and its Salt, and the Cuts of one that it repeats.
func (in *injector) draw(n *node, f *plan.Fault, focus string) bool {
	config := &in.plan.Faults.NodeFaults
	if n != nil {
		config = n.Config
	}
	if length, ok := f.Kind.Spec().Length(&in.plan.Faults, config); ok {
		f.For = in.env.Faults.Length(f, length)
	}
	repeated := f.Cuts
	f.Cuts = nil
	if draw := handlers[f.Kind].draw; draw != nil && !draw(in.cluster, n, f) {
		return false
	}
	if repeated != nil {
		f.Cuts = repeated
	} else if other := in.named(centre(f)); n == nil && other != nil && !in.isClient(other) && slices.Contains(in.members(), focus) {
		f.Cuts = swapped(f.Cuts, other.Name, focus)
	}
	return true
}

// swapped returns cuts in which two machines have changed places.
func swapped(cuts []plan.Cut, a, b string) (out []plan.Cut) {
	swap := func(names []string) []string {
		names = slices.Clone(names)
		for i, name := range names {
			switch name {
			case a:
				names[i] = b
			case b:
				names[i] = a
			}
		}
		slices.Sort(names)
		return names
	}
	for _, cut := range cuts {
		out = append(out, plan.Cut{From: swap(cut.From), To: swap(cut.To)})
	}
	return out
}

func drawLength(f *plan.Fault, r plan.Range) plan.Duration {
	stream := faults.Details(f, "for")
	return between(&stream, r)
}

// injectAtStart draws the faults that each node starts with.
func (in *injector) injectAtStart() {
	if in.env.Faults.Following() || in.sharing {
		return
	}
	for spec := range plan.Specs() {
		if spec.Trigger != plan.AtStart || faults.Scale(in.plan, in.env.Seed, spec.Kind) == 0 {
			continue
		}
		for _, n := range in.servers() {
			if spec.Level(&in.plan.Faults, n.Config) != 0 {
				stream := rng.New(in.env.Seed, string(spec.Kind), n.Name)
				in.inject(plan.Fault{At: in.env.Now, Kind: spec.Kind, Node: n.Name, Salt: uint32(stream.Uint64())})
			}
		}
	}
}

// stopFaults ends all faults, for good.
func (in *injector) stopFaults() {
	in.env.Faults.Stop()
	in.env.Requests.DropOrders()
	in.active.end(func(*activeFault) bool { return true })
	for _, n := range in.servers() {
		if n.goal == goalHeld {
			in.bootAfter(n, 0)
		}
	}
}

// buggify answers a call of sim.Buggify.
func (in *injector) buggify(n *node, site string) reply {
	if n.Config.Buggify == 0 || in.isClient(n) || n.config.Reliable {
		return reply{Never: true}
	}
	if stream := rng.New(in.setup.Seed, "buggify site", site); stream.Bool() {
		// The guest remembers Never, and the seed that follows a shared start may turn the site on.
		return reply{Never: !in.sharing}
	}
	if in.env.Faults.MaybeInject(in.env.Now, n.Index, plan.Buggify) == nil {
		return reply{}
	}
	n.Explain("buggify: " + clip(site, 100))
	return reply{Yes: true}
}

// rounded writes a duration for a note, to the millisecond if it is at least that long.
func rounded(d plan.Duration) string {
	if max(d, -d) >= plan.Millisecond {
		d -= d % plan.Millisecond
	}
	return d.String()
}
