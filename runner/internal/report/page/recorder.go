package page

import (
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/history"
	"github.com/seedfall/seedfall/runner/internal/run/story"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Bounds on one timeline.
const (
	maxEvents = 200_000
	maxBytes  = 16 << 20
	maxText   = 2000
	// maxLandmarks bounds the faults, boots and exits that are kept from before the last maxEvents.
	maxLandmarks = 10_000
)

// Recorder keeps the end of a trace, and the faults, boots and exits before that. The zero Recorder is ready for use.
type Recorder struct {
	landmarks, recent []event
	size, dropped     int
	// steps counts the events of the history.
	steps int
	told  story.Recorder
}

// Story returns that of the run which gave result, or nil.
func (r *Recorder) Story(result *engine.Result) *story.Story { return r.told.Tell(result) }

// event is what a timeline needs of a trace.Event.
type event struct {
	At   plan.Duration
	Node string
	Kind trace.Kind
	Type trace.Type
	Text string
	// receiver is the host that a send goes to.
	receiver string
	// request is set for the end of one, whose callee is the receiver.
	request *request
	// fault and faultID are those of an event that begins or ends a fault.
	fault   plan.Kind
	faultID int64
	// step is set for an event of a history, whose Text is made once its other half is known.
	step *step
}

// request is when a caller waited, and what came of that: "ok", "error", "lost" or "open".
type request struct {
	from, to plan.Duration
	outcome  string
}

func newRequest(x *trace.Exchange) *request {
	r := &request{x.Start, x.Start + x.Took, "lost"}
	switch {
	case x.Outcome == trace.Pending:
		r.outcome = "open"
	case x.Outcome != trace.Answered && x.Outcome != trace.Partial:
	case x.Error:
		r.outcome = "error"
	default:
		r.outcome = "ok"
	}
	return r
}

func newEvent(from *trace.Event) event {
	e := event{At: from.At, Node: from.Node, Kind: from.Kind, Type: from.Type, Text: from.Text}
	switch port := strings.LastIndexByte(from.Address, ':'); {
	case e.Type == trace.TypeSend && port >= 0:
		e.receiver = from.Address[:port]
	case e.Type == trace.TypeRequestEnd:
		e.receiver, e.request = from.Exchange.To, newRequest(&from.Exchange)
	case e.Kind == trace.Fault:
		e.fault, e.faultID = from.Fault, from.Number
	case e.Kind == trace.History:
		if operation, err := history.ParseEvent([]byte(from.Text)); err == nil {
			e.Text, e.step = "", newStep(&operation)
		}
	}
	return e
}

// size is about how many bytes of text an event puts in the page.
func (e *event) size() int {
	if e.step != nil {
		return 2 * (len(e.step.f) + len(e.step.key) + len(e.step.value) + len(e.step.process)) // Both rows show it.
	}
	return len(e.Text)
}

// Add takes in the next event.
func (r *Recorder) Add(next trace.Event) {
	if r.told.Add(next); next.Type == trace.TypeRequest {
		return // Its end says it all.
	}
	e := newEvent(&next)
	if len(e.Text) > maxText {
		e.Text = text.Clip(e.Text, maxText)
	}
	if e.step != nil {
		e.step.position = r.steps
		r.steps++
	}
	r.recent, r.size = append(r.recent, e), r.size+e.size()
	for len(r.recent) > maxEvents || r.size > maxBytes {
		old := r.recent[0]
		r.recent, r.size = r.recent[1:], r.size-old.size()
		if old.Type.IsAboutChild() || old.Kind != trace.Process && old.Kind != trace.Fault && old.Kind != trace.Admin {
			r.dropped++
		} else if r.landmarks = append(r.landmarks, old); len(r.landmarks) > maxLandmarks {
			r.landmarks = r.landmarks[1:]
			r.dropped++
		}
	}
}

func (r *Recorder) events() []event { return slices.Concat(r.landmarks, r.recent) }
