package faults

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file chooses among the stops of a program: the points at which a goroutine can be paused.
//
// A choice of a random moment would nearly always land in the hottest loop. So each waiting fault picks a random share of
// all the stops in the program, whether they run often or not, and takes the first of those to be reached.

// Stop is one arrival at a stop.
type Stop struct {
	ID int64
	// Count is how often the process has reached it, this time included.
	Count uint32
}

// Pause is a goroutine_pause that has found its goroutine, and has been recorded.
type Pause struct {
	plan.Fault
	index int
}

// stopFilter is the stops that suit one fault. Once it has refused a stop it always does, so "the first arrival at this
// stop from now on" says in a schedule exactly what was chosen.
type stopFilter struct {
	// only, unless it is 0, is the one stop that suits.
	only int64
	// Otherwise one stop in oneIn suits, as picked by salt, until it has been reached more than maxCount times.
	salt     uint64
	oneIn    int
	maxCount uint32
}

const (
	// maxOneIn is about the number of stops that a busy server keeps reaching.
	maxOneIn = 256
	// maxRareCount is the most times that a rare stop has been reached.
	maxRareCount = 16
)

func drawFilter(stream *rng.Stream, rare bool) stopFilter {
	filter := stopFilter{salt: stream.Uint64(), oneIn: int(stream.Logarithmic(1, maxOneIn)), maxCount: 1<<32 - 1}
	if rare {
		filter.maxCount = uint32(stream.Logarithmic(1, maxRareCount))
	}
	return filter
}

func (f *stopFilter) suits(stop Stop) bool {
	if f.only != 0 {
		return stop.ID == f.only
	}
	if stop.Count > f.maxCount {
		return false
	}
	stream := rng.New(f.salt + uint64(stop.ID))
	return stream.Intn(f.oneIn) == 0
}

// stopWait is a fault that waits for a stop: a goroutine_pause, or any other that is aimed at rare code.
type stopWait struct {
	Due
	filter stopFilter
}

// maxScheduledWaits bounds the pauses of a schedule that wait on one node. Only an edited schedule has any that wait long.
const maxScheduledWaits = 64

// AwaitStop makes a goroutine_pause wait for a goroutine. One from a schedule has its stop in Amount.
func (s *Source) AwaitStop(node int, f plan.Fault) {
	if s.following {
		s.hosts[node].stops = appendWithin(s.hosts[node].stops, stopWait{Due{Fault: f}, stopFilter{only: max(f.Amount, 1)}}, maxScheduledWaits)
		return
	}
	stream := Details(&f, "stop")
	s.hosts[node].stops = appendWithin(s.hosts[node].stops, stopWait{Due{Fault: f}, drawFilter(&stream, stream.Bool())}, maxWaiting)
}

// WatchesStops reports whether ReachStop has to hear of a node's stops.
func (s *Source) WatchesStops(node int) bool { return len(s.hosts[node].stops) > 0 && !s.immune[node] }

// ReachStop returns the pause, if any, that strikes the goroutine that has reached a stop. Its process has run ahead from
// now to ahead. The pause is recorded for now, since that is the last moment at which the world could have affected it.
func (s *Source) ReachStop(now, ahead plan.Duration, node int, stop Stop) (Pause, bool) {
	h := &s.hosts[node]
	for i := range h.stops {
		if !h.stops[i].filter.suits(stop) {
			continue
		}
		due := h.stops[i].Due
		h.stops = slices.Delete(h.stops, i, i+1)
		if due.Kind != plan.GoroutinePause {
			s.strikeSoon(ahead, due)
			break
		}
		f := due.Fault
		if f.At, f.Amount = now, stop.ID; !s.following {
			f.For = s.clip(now, f.For)
		}
		s.Record(f)
		return Pause{f, len(s.recorded) - 1}, true
	}
	return Pause{}, false
}

// BeginPause gives a recorded pause its note. It returns false if faults have stopped since.
func (s *Source) BeginPause(p Pause, note string) bool {
	if !s.stopped {
		s.recorded[p.index].Note = note
	}
	return !s.stopped
}

// appendWithin drops the oldest entry of a list that would be longer than limit.
func appendWithin[T any](list []T, item T, limit int) []T {
	return append(list[max(0, len(list)+1-limit):], item)
}
