package page

import (
	"cmp"
	"math"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/check"
	"github.com/seedfall/seedfall/internal/history"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// timeline is a trace as the page reads it: one array for each field of the events, which keeps the JSON small, and the
// spans to draw. Times are nanoseconds. A lane is an index into Lanes, and lane 0 is the whole world.
type timeline struct {
	Lanes []string     `json:"lanes"`
	Kinds []trace.Kind `json:"kinds"`
	End   int64        `json:"end"`
	// Dropped counts the events that are left out, and Tail is whether there are only those that a result keeps.
	Dropped int  `json:"dropped"`
	Tail    bool `json:"tail"`

	// Delay is the time since the event before, and Text an index of Texts.
	Delay []int64  `json:"delay"`
	Lane  []int    `json:"lane"`
	Kind  []int    `json:"kind"`
	Text  []int    `json:"text"`
	Texts []string `json:"texts"`
	// Receiver has, for each of Texts, the lane that it sends to, or 0.
	Receiver []int `json:"receiver"`

	// Lives are when a process ran, Faults when one was in force, and Operations when one was under way.
	Lives      []span `json:"lives"`
	Faults     []span `json:"faults"`
	Operations []span `json:"operations"`
	// Requests are when a caller waited, in order of their starts. The receiver of each one's event is the callee.
	Requests []span `json:"requests"`
}

type span struct {
	Lane int   `json:"lane"`
	From int64 `json:"from"`
	To   int64 `json:"to"`
	// Event is the index of the event that began it, or -1.
	Event int `json:"event"`
	// Label is a fault's kind, or the outcome of an operation or a request.
	Label string `json:"label,omitempty"`
}

// heal is the kind that the page gives to the end of a fault, so that it does not count as one.
const heal trace.Kind = "heal"

var kinds = slices.Insert(slices.Clone(trace.Kinds), slices.Index(trace.Kinds, trace.Fault)+1, heal)

func (e *event) shownKind() trace.Kind {
	if e.Type == trace.TypeFaultEnd {
		return heal
	}
	return e.Kind
}

// hasTransactions reports whether a checker names the run's operations, as in T31.
func hasTransactions(p *plan.Plan, r *engine.Result) bool {
	return check.IsTransactional(p.History.Model) || r.Class == engine.Isolation
}

func newTimeline(p *plan.Plan, r *engine.Result, recorded *Recorder) *timeline {
	t := &timeline{Lanes: append([]string{""}, p.Machines()...), Kinds: kinds, End: int64(r.Time), Tail: recorded == nil}
	if t.Tail {
		recorded = &Recorder{}
		for _, e := range r.Tail {
			recorded.Add(e)
		}
	}
	t.Dropped = recorded.dropped
	lanes := map[string]int{}
	for i, name := range t.Lanes {
		lanes[name] = i
	}
	events := recorded.events()
	operations := pairSteps(events)
	for _, o := range operations {
		o.word(events, !t.Tail && hasTransactions(p, r)) // A tail does not tell an event's position.
	}
	numbers := map[[2]string]int{}
	var before plan.Duration
	for _, e := range events {
		key := [2]string{e.Text, e.receiver}
		number, known := numbers[key]
		if !known {
			number, numbers[key] = len(t.Texts), len(t.Texts)
			t.Texts, t.Receiver = append(t.Texts, text.Line(e.Text)), append(t.Receiver, lanes[e.receiver])
		}
		t.Delay, t.Lane = append(t.Delay, int64(e.At-before)), append(t.Lane, lanes[e.Node])
		t.Kind, t.Text = append(t.Kind, slices.Index(t.Kinds, e.shownKind())), append(t.Text, number)
		before = e.At
	}
	t.findLives(events, len(p.Nodes))
	t.findFaults(events, r.Faults)
	t.findOperations(events, operations)
	t.findRequests(events)
	return t
}

func (t *timeline) findLives(events []event, servers int) {
	// latest is the last life of each lane that has had one.
	latest := map[int]int{}
	begin := func(lane int, at int64, event int) {
		latest[lane], t.Lives = len(t.Lives), append(t.Lives, span{Lane: lane, From: at, To: t.End, Event: event})
	}
	end := func(lane int, at plan.Duration) {
		if i, ok := latest[lane]; ok {
			t.Lives[i].To = min(t.Lives[i].To, int64(at))
		}
	}
	for i, e := range events {
		switch lane := t.Lane[i]; {
		case e.Type.StartsProcess():
			end(lane, e.At)
			begin(lane, int64(e.At), i)
		case e.Type.EndsProcess(), e.isPowerLoss() && lane != 0:
			end(lane, e.At)
		case e.isPowerLoss():
			for server := range servers {
				end(1+server, e.At)
			}
		case e.Kind == trace.Log || e.Kind == trace.Net || e.Kind == trace.Disk:
			if _, ok := latest[lane]; !ok { // It started before the events that are kept.
				begin(lane, int64(e.At), -1)
			}
		}
	}
}

func (e *event) isPowerLoss() bool {
	spec := e.fault.Spec()
	return spec != nil && spec.Stops == plan.PowerLoss
}

// findFaults gives each fault a span. One that lasts ends at its time, or earlier if an event says so.
func (t *timeline) findFaults(events []event, faults []plan.Fault) {
	type start struct {
		at   plan.Duration
		node string
		kind plan.Kind
	}
	lengths := map[start]plan.Duration{}
	for _, f := range faults {
		lengths[start{f.At, f.Node, f.Kind}] = f.For
	}
	active := map[int64]int{} // indexes of t.Faults, by the fault's id
	for i, e := range events {
		switch at, ok := active[e.faultID]; {
		case e.Type == trace.TypeOrderedFault && e.faultID != 0: // It lasts until the workload ends it.
			active[e.faultID] = len(t.Faults)
			t.Faults = append(t.Faults, span{Lane: t.Lane[i], From: int64(e.At), To: t.End, Event: i, Label: string(e.fault)})
		case e.Type == trace.TypeFault, e.Type == trace.TypeOrderedFault:
			s := span{Lane: t.Lane[i], From: int64(e.At), To: int64(e.At), Event: i, Label: string(e.fault)}
			if e.faultID != 0 {
				s.To = min(s.From+min(int64(lengths[start{e.At, e.Node, e.fault}]), math.MaxInt64-s.From), t.End)
				active[e.faultID] = len(t.Faults)
			}
			t.Faults = append(t.Faults, s)
		case e.Type == trace.TypeFaultEnd && ok:
			t.Faults[at].To = int64(e.At)
		}
	}
	t.endPauses(events)
}

// endPauses cuts short the pauses that have no event for their end. Only the last of several has one, and none does if the
// process dies.
func (t *timeline) endPauses(events []event) {
	ends := map[int][]int64{} // by lane
	for i, e := range events {
		if e.Type == trace.TypeFaultEnd && e.fault == plan.Pause {
			ends[t.Lane[i]] = append(ends[t.Lane[i]], int64(e.At))
		}
	}
	for _, life := range t.Lives {
		ends[life.Lane] = append(ends[life.Lane], life.To)
	}
	for _, times := range ends {
		slices.Sort(times)
	}
	for i := range t.Faults {
		if s := &t.Faults[i]; s.Label == string(plan.Pause) {
			if next, _ := slices.BinarySearch(ends[s.Lane], s.From); next < len(ends[s.Lane]) {
				s.To = min(s.To, ends[s.Lane][next])
			}
		}
	}
}

func (t *timeline) findOperations(events []event, operations []operation) {
	for _, o := range operations {
		if o.call < 0 {
			continue
		}
		s := span{t.Lane[o.call], int64(events[o.call].At), t.End, o.call, string(history.Info)}
		if o.completion >= 0 {
			s.To, s.Label = int64(events[o.completion].At), string(events[o.completion].step.stage)
		}
		t.Operations = append(t.Operations, s)
	}
}

func (t *timeline) findRequests(events []event) {
	for i, e := range events {
		if r := e.request; r != nil {
			t.Requests = append(t.Requests, span{t.Lane[i], int64(r.from), int64(r.to), i, r.outcome})
		}
	}
	slices.SortStableFunc(t.Requests, func(a, b span) int { return cmp.Compare(a.From, b.From) })
}
