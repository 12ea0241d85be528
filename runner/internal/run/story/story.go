// Package story follows the values in a failure, such as the id of an order, through the requests, logs and events of its
// run, and finds the faults that struck those requests.
package story

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

const (
	// maxBytes bounds what a Recorder keeps. The oldest events give way.
	maxBytes = 64 << 20
	// maxSteps bounds the requests and lines of a Story, and maxFaults its faults.
	maxSteps, maxFaults = 10, 6
)

// Story is what a run did with some values.
type Story struct {
	Values []string `json:"values"`
	// Steps are in order of time. A request has the time at which it was sent.
	Steps []Step `json:"steps"`
}

// Step is one event of a Story.
type Step struct {
	trace.Event
	Rank Rank `json:"rank"`
}

// Rank says how much a Step tells. The lowest tell the most.
type Rank uint8

const (
	// Central is a request that went wrong or that the failing node was asked. A fault has the rank of its request.
	Central Rank = iota
	// Call is another HTTP request, or an event of a program's own.
	Call
	// Detail is a statement, a command or a line of a log.
	Detail
	// Echo is a request that had the value only in its answer.
	Echo
)

// Recorder keeps the events that a Story may need. The zero Recorder is ready for use.
type Recorder struct {
	events []trace.Event
	size   int
	// machines has their names, which are in too much of a run to be followed.
	machines map[string]bool
}

func sizeOf(e *trace.Event) int { return 512 + 2*len(e.Text) }

// Add takes in the next event.
func (r *Recorder) Add(e trace.Event) {
	switch e.Type {
	case trace.TypeStart:
		if r.machines == nil {
			r.machines = map[string]bool{}
		}
		r.machines[e.Node] = true
		return
	case trace.TypeRequestEnd:
		e.At = e.Exchange.Start
	case trace.TypeLog, trace.TypeEvent, trace.TypeFault, trace.TypeOrderedFault, trace.TypeAction:
	default:
		return
	}
	for r.events, r.size = append(r.events, e), r.size+sizeOf(&e); r.size > maxBytes; r.events = r.events[1:] {
		r.size -= sizeOf(&r.events[0])
	}
}

// teller chooses among the events of one run, by their indexes.
type teller struct {
	result *engine.Result
	events []trace.Event
	chosen map[int]Rank
}

// Tell returns the story of the run that has been recorded, or nil if nothing else in it has a value of its failure.
func (r *Recorder) Tell(result *engine.Result) *Story {
	values := slices.DeleteFunc(valuesOf(result), func(value string) bool { return r.machines[value] })
	if len(values) == 0 {
		return nil
	}
	// A request comes before the fault that strikes it as it is sent.
	afterRequests := func(e *trace.Event) int {
		if e.Kind == trace.Request {
			return 0
		}
		return 1
	}
	t := teller{result: result, events: slices.Clone(r.events)}
	slices.SortStableFunc(t.events, func(a, b trace.Event) int {
		return cmp.Or(cmp.Compare(a.At, b.At), afterRequests(&a)-afterRequests(&b))
	})
	values, ranks := t.follow(values)
	if t.choose(ranks); len(t.chosen) == 0 {
		return nil
	}
	t.addSequels()
	t.addNextTrouble()
	t.addFaults()
	t.demotePrelude()
	s := &Story{Values: values}
	for _, i := range slices.Sorted(maps.Keys(t.chosen)) {
		s.Steps = append(s.Steps, Step{t.events[i], t.chosen[i]})
	}
	return s
}

// follow returns the values that are rare, and the rank of each event that has one. Beside an order's id, its customer's says little.
func (t *teller) follow(values []string) (rare []string, ranks map[int]Rank) {
	found, fewest := make([]map[int]mention, len(values)), len(t.events)
	for v, value := range values {
		found[v] = map[int]mention{}
		for i := range t.events {
			e := &t.events[i]
			if m := mentionOf(e, value); m != nowhere && !t.isTheFailure(e) {
				found[v][i] = m
			}
		}
		if len(found[v]) > 0 {
			fewest = min(fewest, len(found[v]))
		}
	}
	ranks = map[int]Rank{}
	for v, value := range values {
		if len(found[v]) == 0 || len(found[v]) > 4*fewest+maxSteps {
			continue
		}
		rare = append(rare, value)
		for i, m := range found[v] {
			rank := t.rank(&t.events[i], m)
			if old, ok := ranks[i]; !ok || rank < old {
				ranks[i] = rank
			}
		}
	}
	return rare, ranks
}

// isTheFailure reports whether an event is a line that the result itself was made from.
func (t *teller) isTheFailure(e *trace.Event) bool {
	line := strings.TrimSpace(e.Text)
	return e.Kind == trace.Log && e.Node == t.result.Node &&
		(strings.Contains(t.result.Message, line) || strings.Contains(line, t.result.Message) || strings.Contains(t.result.Explanation+t.result.Stack, line))
}

func (t *teller) rank(e *trace.Event, m mention) Rank {
	switch x := &e.Exchange; {
	case m == inAnswer:
		return Echo
	case e.Kind == trace.Request && (x.To == t.result.Node || wentWrong(x) && x.Protocol != trace.Redis):
		return Central
	case x.Protocol.IsHTTP() || e.Type == trace.TypeEvent:
		return Call
	}
	return Detail
}

func wentWrong(x *trace.Exchange) bool {
	return x.Fault != "" || x.Outcome != trace.Answered && x.Outcome != trace.Pending
}

// choose takes the first and the last few of each sort of event, the most telling sorts first.
func (t *teller) choose(ranks map[int]Rank) {
	type sort struct {
		rank  Rank
		shape string
	}
	bySort := map[sort][]int{}
	for _, i := range slices.Sorted(maps.Keys(ranks)) {
		e := &t.events[i]
		s := sort{ranks[i], e.Node + e.Name}
		if e.Kind == trace.Request {
			s.shape = Shape(&e.Exchange)
		}
		bySort[s] = append(bySort[s], i)
	}
	var candidates []int
	for s, all := range bySort {
		first, last := [...]int{Central: 2, Call: 2, Detail: 1, Echo: 0}[s.rank], [...]int{Central: 2, Call: 2, Detail: 1, Echo: 1}[s.rank]
		if len(all) > first+last {
			all = slices.Concat(all[:first], all[len(all)-last:])
		}
		candidates = append(candidates, all...)
	}
	slices.SortFunc(candidates, func(a, b int) int { return cmp.Or(cmp.Compare(ranks[a], ranks[b]), b-a) })
	t.chosen = map[int]Rank{}
	for _, i := range candidates[:min(len(candidates), maxSteps)] {
		t.chosen[i] = ranks[i]
	}
}

// addSequels adds the COMMIT, or other statement, with which a transaction that had a value went wrong.
func (t *teller) addSequels() {
	for _, i := range slices.Sorted(maps.Keys(t.chosen)) {
		if x := &t.events[i].Exchange; x.Protocol != trace.Postgres || wentWrong(x) {
			continue
		}
		for j := i + 1; j < len(t.events); j++ {
			next := &t.events[j].Exchange
			if next.Connection != t.events[i].Exchange.Connection {
				continue
			}
			if wentWrong(next) && next.Method != "BEGIN" {
				t.chosen[j] = Central
			}
			if wentWrong(next) || slices.Contains([]string{"BEGIN", "COMMIT", "ROLLBACK"}, next.Method) || next.Start > t.events[i].At+plan.Second {
				break
			}
		}
	}
}

// addFaults adds those that struck the chosen requests, and those that stopped a machine between two of them.
func (t *teller) addFaults() {
	var faults []int
	ranks := map[int]Rank{}
	for i := range t.events {
		e := &t.events[i]
		if e.Kind != trace.Fault && e.Kind != trace.Admin {
			continue
		}
		f := plan.Fault{At: e.At, Kind: e.Fault, Node: e.Node}
		if at, ok := slices.BinarySearchFunc(t.result.Faults, e.At, func(f plan.Fault, at plan.Duration) int { return cmp.Compare(f.At, at) }); ok && t.result.Faults[at].Kind == e.Fault {
			f = t.result.Faults[at]
		}
		for j, rank := range t.chosen {
			if x := &t.events[j].Exchange; x.Protocol != "" && (Strikes(&f, x) || t.interrupts(&f, x, rank)) {
				if old, ok := ranks[i]; !ok || rank < old {
					ranks[i] = rank
				}
			}
		}
		if _, ok := ranks[i]; ok {
			faults = append(faults, i)
		}
	}
	if len(faults) > maxFaults {
		faults = slices.Concat(faults[:maxFaults/2], faults[len(faults)-maxFaults/2:])
	}
	for _, i := range faults {
		t.chosen[i] = ranks[i]
	}
}

// addNextTrouble explains a central request that was answered, and yet sent again. It adds the first request that went wrong
// for its caller in between, since that may be where it failed to note the answer, though the request has no value.
func (t *teller) addNextTrouble() {
	chosen := slices.Sorted(maps.Keys(t.chosen))
	for n, i := range chosen {
		x := &t.events[i].Exchange
		again := slices.IndexFunc(chosen[n+1:], func(j int) bool {
			return t.events[j].Exchange.To == x.To && t.events[j].Exchange.Line() == x.Line()
		})
		if t.chosen[i] != Central || x.Outcome != trace.Answered || again < 0 {
			continue
		}
		isTrouble := func(j int) bool { return t.events[j].Exchange.From == x.From && wentWrong(&t.events[j].Exchange) }
		if slices.ContainsFunc(chosen[n+1:][:again], isTrouble) {
			continue
		}
		for j := i + 1; j < chosen[n+1+again]; j++ {
			if isTrouble(j) {
				t.chosen[j] = Central
				break
			}
		}
	}
}

// demotePrelude ranks lower whatever went wrong before the failing node was first asked.
func (t *teller) demotePrelude() {
	chosen := slices.Sorted(maps.Keys(t.chosen))
	first := slices.IndexFunc(chosen, func(i int) bool { return t.chosen[i] == Central && t.events[i].Exchange.To == t.result.Node })
	for _, i := range chosen[:max(first, 0)] {
		t.chosen[i] = max(t.chosen[i], Call)
	}
}

// interrupts reports whether a fault, or an operator's action, which has no kind, has taken down the callee of a request
// before its next one. For a central request it may be the caller too.
func (t *teller) interrupts(f *plan.Fault, x *trace.Exchange, rank Rank) bool {
	spec := f.Kind.Spec()
	if spec != nil && spec.Stops == plan.NoStop || f.At < x.Start || f.Node != "" && f.Node != x.To && (f.Node != x.From || rank != Central) {
		return false
	}
	for i, laterRank := range t.chosen {
		if later := &t.events[i].Exchange; later.To == x.To && later.Start > f.At && laterRank != Echo {
			return true
		}
	}
	return false
}

// Strikes reports whether a fault can explain what went wrong with a request.
func Strikes(f *plan.Fault, x *trace.Exchange) bool {
	spec := f.Kind.Spec()
	switch {
	case spec == nil || spec.Trigger == plan.AtStart:
		return false
	case spec.OnRequest || f.Kind == plan.Reset || f.Kind == plan.Blackhole:
		return f.Kind == x.Fault && f.At == x.FaultAt
	case x.Fault != "" && x.Fault != plan.LateRequest || !wentWrong(x) || f.At > x.Start+x.Took || f.At+f.For < x.Start:
		return false
	case spec.Cuts:
		return slices.ContainsFunc(f.Cuts, func(cut plan.Cut) bool {
			return slices.Contains(cut.From, x.From) && slices.Contains(cut.To, x.To) || slices.Contains(cut.From, x.To) && slices.Contains(cut.To, x.From)
		})
	}
	harmless := spec.Trigger == plan.OnOperation && spec.OnTheWire || spec.NeedsDNS && spec.Scope == plan.ScopeWorld
	return !harmless && (f.Node == x.From || f.Node == x.To || f.Node == "" && spec.Stops != plan.NoStop)
}
