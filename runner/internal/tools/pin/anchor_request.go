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
	// lost has the requests that may have been handled, and whose callers never learnt that.
	lost []trace.Event
	// told has the steps of the run's story that tell the most.
	told []story.Step
}

func (l *requestLog) add(e *trace.Event) {
	l.recorder.Add(*e)
	if outcome := e.Exchange.Outcome; (outcome == trace.AnswerLost || outcome == trace.Unanswered) && len(l.lost) < maxEffects {
		l.lost = append(l.lost, *e)
	}
}

// tell is called once the run has ended. If its story has a lost answer, the others are forgotten.
func (l *requestLog) tell(r *engine.Result) {
	if told := l.recorder.Tell(r); told != nil {
		l.told = slices.DeleteFunc(told.Steps, func(s story.Step) bool { return s.Rank > story.Call })
	}
	if central := slices.DeleteFunc(slices.Clone(l.lost), func(e trace.Event) bool { return !l.isTold(keyOf(&e.Exchange), e.At) }); len(central) > 0 {
		l.lost = central
	}
}

// isTold reports whether the story has a request or, with the zero key, the program's own event at a time.
func (l *requestLog) isTold(key requestKey, at plan.Duration) bool {
	return slices.ContainsFunc(l.told, func(s story.Step) bool {
		return keyOf(&s.Exchange) == key && (s.Kind == trace.Request || s.Type == trace.TypeEvent && s.At == at)
	})
}

// effects names the loss of each one's answer.
func (l *requestLog) effects() (names []string) {
	for _, e := range l.lost {
		e.Exchange.Outcome = trace.AnswerLost
		names = append(names, landmarkOfEvent(&e))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// anchoringsOf lists the anchorings of a fault to requests and events, the most robust first. since is as for the function of that name.
func (l *requestLog) anchoringsOf(f plan.Fault, since []seenEvent) (options []anchoring) {
	f.Note = ""
	// add offers the first such event too. Whatever the pace of a later version, it is likely to have that one.
	add := func(at int, strike plan.Fault, exact bool) {
		weight, landmark := onRequest, lastOf(since[1:at+1])
		if l.isTold(since[at].request, since[at].at) {
			weight = onStory
		}
		if first := landmark; landmark.Count > 1 {
			first.Count = 1
			options = append(options, anchoring{schedule.Anchored{After: []schedule.Landmark{first}, Strike: strike}, weight, false})
		}
		options = append(options, anchoring{schedule.Anchored{After: []schedule.Landmark{landmark}, Strike: strike}, weight, exact})
	}
	if last := len(since) - 1; f.StrikesRequest() && since[last].what == trace.TypeRequest {
		f.At, f.Op = 0, 1
		add(last, f, true)
		return options
	}

	// A reset or a partition that has cost a request its answer is replaced by just that.
	for _, e := range l.lost {
		at := slices.IndexFunc(since, func(s seenEvent) bool { return s.what == trace.TypeRequest && s.request == keyOf(&e.Exchange) })
		if x := &e.Exchange; at > 0 && x.From != x.To && story.Strikes(&f, x) && len(options) < 2*maxRecent {
			add(at, plan.Fault{Kind: plan.LostAnswer, Node: x.To, Op: 1, Mode: plan.ModeReset}, false)
		}
	}

	var tried []string
	for _, told := range []bool{true, false} {
		for at, left := len(since)-1, maxRecent; at > 0 && left > 0; at-- {
			s := &since[at]
			if s.what.Kind() != trace.Request && s.what != trace.TypeEvent || slices.Contains(tried, s.event) || l.isTold(s.request, s.at) != told ||
				f.Node != "" && f.Node != s.node && f.Node != s.request.to {
				continue
			}
			tried, left = append(tried, s.event), left-1
			add(at, relativeFaults(f, s, true)[0], false)
		}
	}
	slices.SortStableFunc(options, func(a, b anchoring) int { return cmp.Compare(b.weight, a.weight) })
	return options
}
