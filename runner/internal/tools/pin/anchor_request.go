package pin

import (
	"cmp"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/run/story"
)

// This file anchors faults to requests, and to the events that programs add with sim.Event.

// maxRecent is how many sorts of request, of those just before a fault, are tried as its landmark.
const maxRecent = 4

// requestKey identifies a request of a run.
type requestKey struct {
	connection int64
	start      plan.Duration
	to         string
}

func keyOf(x *trace.Exchange) requestKey { return requestKey{x.Connection, x.Start, x.To} }

// requestLog knows which requests of a run have to do with its failure.
type requestLog struct {
	recorder story.Recorder
	// broken has the requests whose callers heard nothing.
	broken []trace.Exchange
	// told has the steps of the run's story that tell the most, and repeats is given only those and the starts of processes.
	told    []story.Step
	repeats *effectLog
	// mayDisconnect is whether the config has a fault that ends connections.
	mayDisconnect bool
}

func newRequestLog(p *plan.Plan) *requestLog {
	disconnects := func(kind plan.Kind) bool {
		return kind.Spec().Stops != plan.NoStop || slices.Contains([]plan.Kind{plan.Reset, plan.LostAnswer, plan.LostRequest}, kind)
	}
	return &requestLog{repeats: newEffectLog(), mayDisconnect: slices.ContainsFunc(engine.ConfiguredFaults(p), disconnects)}
}

func (l *requestLog) add(e *trace.Event) {
	if l.recorder.Add(*e); e.Kind == trace.Process {
		l.repeats.add(e)
	}
	if slices.Contains([]trace.Outcome{trace.AnswerLost, trace.Unanswered, trace.Undelivered}, e.Exchange.Outcome) && len(l.broken) < maxEffects {
		l.broken = append(l.broken, e.Exchange)
	}
}

// tell is called once the run has ended. If its story has a broken request, the others are forgotten.
func (l *requestLog) tell(r *engine.Result) {
	if told := l.recorder.Tell(r); told != nil {
		l.told = slices.DeleteFunc(told.Steps, func(s story.Step) bool { return s.Rank > story.Call })
	}
	if central := slices.DeleteFunc(slices.Clone(l.broken), func(x trace.Exchange) bool { return !l.isTold(keyOf(&x), 0) }); len(central) > 0 {
		l.broken = central
	}
}

// isTold reports whether the story has a request or, with the zero key, the program's own event at a time.
func (l *requestLog) isTold(key requestKey, at plan.Duration) bool {
	return slices.ContainsFunc(l.told, func(s story.Step) bool {
		return keyOf(&s.Exchange) == key && (s.Kind == trace.Request || s.Type == trace.TypeEvent && s.At == at)
	})
}

// effects names those that the failure may need.
func (l *requestLog) effects() []string {
	for _, x := range l.broken {
		if x.Outcome != trace.Undelivered {
			l.repeats.note(lostAnswer, &x)
		}
	}
	for _, s := range l.told {
		l.repeats.add(&s.Event)
	}
	return l.repeats.names
}

// anchoringsOf lists the anchorings of a fault to requests and events, the most robust first. since is as for the function of that name.
func (l *requestLog) anchoringsOf(f plan.Fault, since []seenEvent) (options []anchoring) {
	f.Note = ""
	// add offers the first such event too. Whatever the pace of a later version, it is likely to have that one.
	add := func(request requestKey, at plan.Duration, landmark schedule.Landmark, strike plan.Fault, exact bool) {
		weight := onRequest
		if l.isTold(request, at) {
			weight = onStory
		}
		if strike.StrikesRequest() && strike.Kind != plan.LateRequest {
			weight += ofRequest
		}
		if first := landmark; landmark.Count > 1 {
			first.Count = 1
			options = append(options, anchoring{schedule.Anchored{After: []schedule.Landmark{first}, Strike: strike}, weight, false})
		}
		options = append(options, anchoring{schedule.Anchored{After: []schedule.Landmark{landmark}, Strike: strike}, weight, exact})
	}

	// A reset or a partition that has broken a request is replaced by just that, which needs no timing.
	for _, x := range l.broken {
		if !l.mayDisconnect || x.From == x.To || !story.Strikes(&f, &x) || f.StrikesRequest() || len(options) >= maxRecent {
			continue
		}
		strike := plan.Fault{Kind: plan.LostAnswer, Node: x.To, Op: 1, Mode: plan.ModeReset}
		if x.Outcome == trace.Undelivered {
			strike.Kind = plan.LostRequest
		}
		add(keyOf(&x), x.Start, schedule.Landmark{Node: x.From, Event: requestName(sending, &x), Count: sentBefore(&x, since) + 1}, strike, false)
	}
	if last := len(since) - 1; f.StrikesRequest() && since[last].what == trace.TypeRequest {
		f.At, f.Op = 0, 1
		request, landmark := since[last].request, lastOf(since[1:])
		add(request, request.start, landmark, f, true)
		// A delay may matter only in that the caller gives up, and a later version may wait longer.
		for _, kind := range []plan.Kind{plan.LostRequest, plan.LostAnswer} {
			if f.Kind == plan.LateRequest && l.mayDisconnect {
				add(request, request.start, landmark, plan.Fault{Kind: kind, Node: f.Node, Op: 1, Mode: plan.ModeReset}, false)
			}
		}
	}

	var tried []string
	for _, told := range []bool{true, false} {
		for at, left := len(since)-1, maxRecent; at > 0 && left > 0 && !f.StrikesRequest(); at-- {
			s := &since[at]
			if s.what.Kind() != trace.Request && s.what != trace.TypeEvent || slices.Contains(tried, s.event) || l.isTold(s.request, s.at) != told ||
				f.Node != "" && f.Node != s.node && f.Node != s.request.to {
				continue
			}
			tried, left = append(tried, s.event), left-1
			add(s.request, s.at, lastOf(since[1:at+1]), relativeFaults(f, s, true)[0], false)
		}
	}
	slices.SortStableFunc(options, func(a, b anchoring) int { return cmp.Compare(b.weight, a.weight) })
	return options
}

// sentBefore counts the events that are the starts of earlier requests of the same sort, by the same caller.
func sentBefore(x *trace.Exchange, events []seenEvent) (count int) {
	name := requestName(sending, x)
	for _, s := range events {
		if s.at < x.Start && s.node == x.From && s.event == name {
			count++
		}
	}
	return count
}
