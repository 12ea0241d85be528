// Package trace records what happens in a world: a rolling hash of everything, and the last few events.
//
// An event is a typed value, whose text is made from it last.
package trace

import (
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
)

// Kind is a family of events, to filter on.
type Kind string

// The kinds of event.
const (
	Process Kind = "process" // boots, exits, signals
	Log     Kind = "log"     // a line of standard output or error
	Fault   Kind = "fault"   // a fault, or its end
	Admin   Kind = "admin"
	Disk    Kind = "disk"
	Net     Kind = "net"
	Check   Kind = "check"   // a guest's event, or news of a property
	History Kind = "history" // an invocation or a completion, as JSON
	Request Kind = "request" // only if the run was asked for them
)

// Kinds lists every Kind.
var Kinds = []Kind{Process, Log, Fault, Admin, Disk, Net, Check, History, Request}

// Entry is an event that is about to be recorded. Most are hashed and never read, so its text is made only on demand.
type Entry struct {
	Fields
	// Text is the line of a log or a history, or the note on a fault. Other types are worded from their Fields.
	Text string
	// Sum is hashed but not shown: a checksum of the data that moved.
	Sum uint32
}

// entry is an Entry that a Recorder remembers.
type entry struct {
	Entry
	serial uint64
	at     plan.Duration
	node   string
	kind   Kind
}

func (e *entry) event() Event {
	event := Event{At: e.at, Node: e.node, Kind: e.kind, Text: e.Text, Fields: e.Fields}
	if text := wordings[e.Type].text; text != nil {
		event.Text = text(&e.Fields)
	}
	return event
}

// kept is how many events of each group a Recorder remembers.
const kept = 24

// ring holds the last events of one group, so that chatter in one cannot push out the faults in another.
type ring struct {
	entries [kept]entry
	count   uint64
}

// Recorder takes in a world's events. Copying it forks it.
type Recorder struct {
	// Sink, if set, is given every event.
	Sink func(Event)

	hash                      uint64
	count                     uint64
	story, children, logs, io ring
	beforeStack               entry
}

// Record records an event.
func (r *Recorder) Record(at plan.Duration, node string, e *Entry) {
	r.record(at, node, e.Type.Kind(), e)
}

func (r *Recorder) record(at plan.Duration, node string, kind Kind, e *Entry) {
	h := mix(mix(mix(mix(mix(r.hash, uint64(at)), uint64(e.Size)), uint64(e.Offset)), uint64(e.Number)), uint64(e.Sum))
	words := e.Text
	if e.Fault != "" {
		words = "" // The note on a fault is the engine's wording, and not a guest's.
	}
	for i, s := range [...]string{node, string(e.Type), e.Path, e.NewPath, e.Address, e.Name, e.Details, string(e.Fault), e.Property, words} {
		if s != "" {
			h = mixString(h+uint64(i), s)
		}
	}
	r.hash = h
	r.count++

	group := &r.story
	switch {
	case kind == Process && e.Type.IsAboutChild():
		group = &r.children
	case kind == Log, kind == Check:
		group = &r.logs
	case kind == Disk, kind == Net, kind == History:
		group = &r.io
	}
	kept := &group.entries[group.count%kept]
	group.count++
	kept.Entry, kept.serial, kept.at, kept.node, kept.kind = *e, r.count, at, node, kind
	if kind == Log && isPlace(e.Text) {
		r.noteFrame(node)
	}
	if r.Sink != nil {
		r.Sink(kept.event())
	}
}

// Hash identifies everything recorded so far.
func (r *Recorder) Hash() string { return fmt.Sprintf("%016x", r.hash) }

// Tail returns, in order, the last few faults and process events, log lines, and disk and network operations.
func (r *Recorder) Tail() []Event {
	var entries []entry
	for _, group := range []*ring{&r.story, &r.children, &r.logs, &r.io} {
		entries = append(entries, group.entries[:min(group.count, kept)]...)
	}
	slices.SortFunc(entries, func(a, b entry) int { return int(int64(a.serial - b.serial)) })
	events := make([]Event, len(entries))
	for i := range entries {
		events[i] = entries[i].event()
	}
	return events
}

func mix(h, word uint64) uint64 {
	h = (h ^ word) * 0x9e3779b97f4a7c15
	return h ^ h>>29 + 1
}

func mixString(h uint64, s string) uint64 {
	h = mix(h, uint64(len(s)))
	for ; len(s) >= 8; s = s[8:] {
		h = mix(h, uint64(s[0])|uint64(s[1])<<8|uint64(s[2])<<16|uint64(s[3])<<24|
			uint64(s[4])<<32|uint64(s[5])<<40|uint64(s[6])<<48|uint64(s[7])<<56)
	}
	var rest uint64
	for i := range len(s) {
		rest = rest<<8 | uint64(s[i])
	}
	return mix(h, rest)
}
