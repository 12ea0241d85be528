package schedule

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// maxAt is past the end of any run: its boot, workload and finally program.
const maxAt = 3 * plan.MaxDuration

var kinds = slices.Concat(plan.TimedKinds, plan.OpKinds, []plan.Kind{plan.Reseed})

type operation struct {
	kind plan.Kind
	node string
	op   uint64
}

// rules check faults against a plan, since the engine trusts a schedule.
type rules struct {
	plan            *plan.Plan
	nodes, machines []string // sorted
	struck          map[operation]bool
	usesDNS         func() bool
}

func newRules(p *plan.Plan) *rules {
	nodes := slices.Sorted(maps.Keys(p.Nodes))
	machines := slices.Sorted(slices.Values(p.Machines()))
	return &rules{p, nodes, machines, map[operation]bool{}, sync.OnceValue(p.UsesDNS)}
}

// check calls fail for each key of the fault that is wrong. given reports whether the file has a key.
func (r *rules) check(f *plan.Fault, given func(key string) bool, fail func(key, complaint string)) {
	spec := f.Kind.Spec()
	if spec == nil {
		fail("kind", text.Unknown("kind", f.Kind, kinds))
		return
	}
	required, meaningless := "is required for "+string(f.Kind), "means nothing for "+string(f.Kind)
	member := func(key, name string, known []string) {
		if _, ok := slices.BinarySearch(known, name); !ok {
			fail(key, text.Unknown("node", name, known))
		}
	}
	between := func(key string, d, low, high plan.Duration) {
		if d < low || d > high {
			fail(key, fmt.Sprintf("%v is out of range; want a duration from %v to %v", d, low, high))
		}
	}

	switch {
	case f.Kind.OfWorld() && f.Node != "":
		fail("node", meaningless+", which strikes the whole world")
	case f.Kind.OfWorld():
	case f.Node == "":
		fail("node", required)
	case spec.Scope == plan.ScopeTraffic || spec.Scope == plan.ScopeMachine:
		member("node", f.Node, r.machines)
	case slices.Contains(r.plan.Clients(), f.Node):
		fail("node", fmt.Sprintf("%s cannot strike the workload's machine", f.Kind))
	default:
		member("node", f.Node, r.nodes)
	}

	switch this, ofOp := (operation{f.Kind, f.Node, f.Op}), spec.Trigger == plan.OnOperation; {
	case !ofOp && f.Op != 0:
		fail("op", meaningless+", which strikes at a time")
	case !ofOp && !given("at"):
		fail("at", required)
	case !ofOp:
	case f.Op == 0:
		fail("op", required+", and counts from 1")
	case r.struck[this]:
		fail("op", "an earlier fault of this kind strikes the same operation")
	default:
		r.struck[this] = true
	}
	between("at", f.At, 0, maxAt)
	between("for", f.For, 0, plan.MaxDuration)
	if spec.IsLasting() && !given("for") {
		fail("for", required)
	}

	if spec.By != (plan.Bounds{}) {
		between("by", f.By, plan.Duration(spec.By.Min), plan.Duration(spec.By.Max))
	} else if f.By != 0 {
		fail("by", meaningless)
	}

	switch bounds := spec.Amount; {
	case f.Amount >= bounds.Min && f.Amount <= bounds.Max:
	case bounds == plan.Bounds{}:
		fail("amount", meaningless)
	default:
		fail("amount", fmt.Sprintf("want %s, from %d to %d", bounds.Unit, bounds.Min, bounds.Max))
	}

	switch {
	case spec.Bandwidth && (f.Bandwidth < 1 || f.Bandwidth > plan.MaxBandwidth):
		fail("bandwidth", fmt.Sprintf("want bytes a second, from 1 to %d", int64(plan.MaxBandwidth)))
	case !spec.Bandwidth && f.Bandwidth != 0:
		fail("bandwidth", meaningless)
	}

	switch {
	case slices.Contains(spec.Modes, f.Mode), len(spec.Modes) == 0 && f.Mode == "":
	case len(spec.Modes) == 0:
		fail("mode", meaningless)
	case f.Mode == "":
		fail("mode", required+"; want "+strings.Join(text.Strings(spec.Modes...), " or "))
	default:
		fail("mode", text.Unknown("mode", f.Mode, spec.Modes))
	}

	if spec.Cuts && len(f.Cuts) == 0 {
		fail("cuts", required)
	} else if !spec.Cuts && len(f.Cuts) > 0 {
		fail("cuts", meaningless)
	}
	for _, cut := range f.Cuts {
		ends := slices.Concat(cut.From, cut.To)
		if i := slices.IndexFunc(ends, func(name string) bool { _, ok := slices.BinarySearch(r.machines, name); return !ok }); i >= 0 {
			member("cuts", ends[i], r.machines)
			break
		}
		if len(cut.From) == 0 || len(cut.To) == 0 {
			fail("cuts", "each cut needs a machine in from and one in to")
			break
		}
	}
	if node := r.plan.Nodes[f.Node]; node.Spared(spec) {
		fail("node", fmt.Sprintf("%s cannot strike %s, which is reliable", f.Kind, f.Node))
	}
	if f.Kind == plan.Scribble && len(r.plan.Redundant) == 0 {
		fail("kind", "scribble needs the config's key redundant")
	}
	if spec.NeedsDNS && !r.usesDNS() {
		fail("kind", fmt.Sprintf("%s needs names to come from DNS; give the config's faults %s, or use_dns: true", f.Kind, spec.Key.Name))
	}
}
