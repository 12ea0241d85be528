package pin

import (
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// The names of effects open with these. Like those of landmarks, they are part of the format of a pin.
const (
	// lostAnswer is a request that was handled, and whose caller never learnt that.
	lostAnswer = "lost answer from "
	// repeat is one that has reached its server twice, and repeatElsewhere the same from two machines or across a restart.
	repeat          = "repeated request to "
	repeatElsewhere = "request repeated by another process to "
)

// Bounds on an effectLog.
const (
	maxEffects  = 256
	maxContents = 1 << 16
)

// effectLog notes what faults do to a run's requests. These effects are the same whether or not the program copes with them,
// so they show that a variation which passes has met what the failure needs.
type effectLog struct {
	names []string
	// starts has the times at which each machine has started a process, and senders the first to send each request.
	starts  map[string][]plan.Duration
	senders map[content]sender
}

// content leaves out the headers, which have the idempotency key.
type content struct{ to, method, target, body string }

type sender struct {
	node    string
	process int
}

func newEffectLog() *effectLog {
	return &effectLog{starts: map[string][]plan.Duration{}, senders: map[content]sender{}}
}

func (l *effectLog) add(e *trace.Event) {
	x := &e.Exchange
	if e.Type.StartsProcess() {
		l.starts[e.Node] = append(l.starts[e.Node], e.At)
	}
	if e.Type != trace.TypeRequestEnd || x.Outcome == trace.Undelivered {
		return
	}
	if x.Outcome == trace.AnswerLost {
		l.note(lostAnswer, x)
	}
	process, _ := slices.BinarySearch(l.starts[x.From], x.Start)
	key, from := content{x.To, x.Method, x.Target, x.Body}, sender{x.From, process}
	switch first, sent := l.senders[key]; {
	case !sent && len(l.senders) < maxContents:
		l.senders[key] = from
	case sent && first != from:
		l.note(repeatElsewhere, x)
		fallthrough
	case sent:
		l.note(repeat, x)
	}
}

func (l *effectLog) note(what string, x *trace.Exchange) {
	if name := requestName(what, x); len(l.names) < maxEffects && !slices.Contains(l.names, name) {
		l.names = append(l.names, name)
	}
}
