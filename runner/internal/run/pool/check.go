package pool

import (
	"fmt"
	"hash/maphash"
	"reflect"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/text"
)

const (
	// maxRemembered bounds the bytes of the first run's events that are kept whole. The rest are kept as hashes.
	maxRemembered = 128 << 20
	// contextEvents is how many events before a divergence are reported.
	contextEvents = 8
)

// check runs a world twice to check that it is deterministic, and gives sink the first run's events. If the runs
// differ, the result says where.
func check(run func(func(trace.Event)) (*engine.Result, error), sink func(trace.Event)) (*engine.Result, error) {
	var (
		key    = maphash.MakeSeed()
		hashes []uint64
		events []trace.Event
		size   int
	)
	first, err := run(func(event trace.Event) {
		hashes = append(hashes, maphash.Comparable(key, event))
		if size += 64 + len(event.Text); size <= maxRemembered {
			events = append(events, event)
		}
		if sink != nil {
			sink(event)
		}
	})
	if err != nil {
		return nil, err
	}

	var (
		alike     int
		tail      []trace.Event
		divergent *trace.Event
	)
	second, err := run(func(event trace.Event) {
		switch {
		case divergent != nil:
		case alike < len(hashes) && hashes[alike] == maphash.Comparable(key, event):
			alike++
			tail = append(tail[max(0, len(tail)-contextEvents+1):], event)
		default:
			divergent = new(event)
		}
	})
	if err != nil {
		return nil, err
	}

	verdict := &engine.Result{
		Version: first.Version, Seed: first.Seed, Verdict: engine.Nondeterministic,
		TraceHash: first.TraceHash, Time: first.Time, Faults: first.Faults, Tail: tail,
	}
	switch {
	case divergent != nil || alike < len(hashes):
		was, is := "the end", "the end"
		if alike < len(events) {
			was, verdict.Node = describe(events[alike]), events[alike].Node
		} else if alike < len(hashes) {
			was = "something else"
		}
		if divergent != nil {
			is, verdict.Node = describe(*divergent), divergent.Node
		}
		verdict.Message = fmt.Sprintf("two runs differ at event %d: the first has %s, and the second %s", alike+1, was, is)
	case first.TraceHash != second.TraceHash:
		verdict.Message = fmt.Sprintf("two runs have the same events but moved different data: trace hashes %s and %s",
			first.TraceHash, second.TraceHash)
	case !reflect.DeepEqual(first, second):
		verdict.Message = fmt.Sprintf("two runs have the same trace but different results (%s and %s)",
			first.Verdict, second.Verdict)
	default:
		return first, nil
	}
	return verdict, nil
}

func describe(e trace.Event) string {
	return fmt.Sprintf("[%v %s %s: %s]", e.At, e.Node, e.Kind, text.Clip(e.Text, 120))
}
