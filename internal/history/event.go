// Package history describes what clients asked of a system and what it answered, in Jepsen's shape: an event for each
// invocation and another for its completion, in the order of time.
package history

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Version is the version of the stored format.
const Version = 1

// Type says what an event is.
type Type string

// The types of event.
const (
	Invoke Type = "invoke"
	OK     Type = "ok"   // The operation took effect.
	Fail   Type = "fail" // It had no effect.
	Info   Type = "info" // It may take effect at any later time, or never.
)

// Nemesis is the process that injects faults. Checkers skip its events.
const Nemesis Value = `"nemesis"`

// Event is an invocation or a completion. It is immutable, so copies of a history can share it. Make one with
// ParseEvent or Fields.Event: checkers trust its values to be canonical.
type Event struct {
	Process Value  `json:"process"`
	Type    Type   `json:"type"`
	F       string `json:"f,omitempty"`
	Key     Value  `json:"key,omitempty"`
	Value   Value  `json:"value"`
	// Time, in nanoseconds, is only for display: position decides what came first.
	Time int64 `json:"time,omitempty"`
	// Line is where the event starts in its file, if it has one.
	Line int `json:"line,omitempty"`
	// Spelling is set for the first events of a file.
	Spelling *Spelling `json:"-"`
}

// Fields is an event as it was written, not yet checked.
type Fields struct{ Process, Type, F, Key, Value, Time Value }

// ParseEvent reads one JSON object.
func ParseEvent(data []byte) (Event, error) {
	var fields Fields
	if err := json.Unmarshal(data, &fields); err != nil {
		return Event{}, err
	}
	return fields.Event()
}

// Event checks the fields.
func (f Fields) Event() (Event, error) {
	e := Event{Process: f.Process.OrNull(), Value: f.Value.OrNull()}
	if f.Key != Null {
		e.Key = f.Key
	}
	e.Time, _ = f.Time.Int() // A time in another form is not shown.
	switch f.Type {
	case `"invoke"`:
		e.Type = Invoke
	case `"ok"`:
		e.Type = OK
	case `"fail"`:
		e.Type = Fail
	case `"info"`:
		e.Type = Info
	case "":
		return e, errors.New(`the event has no "type"; it needs invoke, ok, fail or info`)
	default:
		return e, fmt.Errorf(`"type" is %s; it must be invoke, ok, fail or info`, f.Type)
	}
	if f.F.IsString() {
		e.F = f.F.text()
	} else if f.F.OrNull() != Null && e.Process != Nemesis {
		return e, fmt.Errorf(`"f" is %s; it must be a name`, f.F)
	}
	return e, nil
}

// place names the event at a position, as its author would look for it.
func (e *Event) place(position int) string {
	if e.Line > 0 {
		return fmt.Sprintf("line %d", e.Line)
	}
	return fmt.Sprintf("event %d", position)
}
