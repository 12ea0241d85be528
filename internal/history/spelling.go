package history

import (
	"fmt"
	"slices"
	"strings"
)

// Spelling is the names of the fields that a file gave an event. A misnamed field reads as null, so only this tells of it.
type Spelling struct{ Names []string }

// otherNames has each field of an event, with what else people call it.
var otherNames = map[string][]string{
	"process": {"p", "proc", "pid", "client", "clientid", "processid", "thread", "worker"},
	"type":    {"kind", "event", "status", "outcome"},
	"f":       {"fn", "func", "function", "op", "operation", "method", "action"},
	"key":     {"k"},
	"value": {
		"v", "val", "vals", "arg", "args", "argument", "input", "result", "output", "ret", "return", "response",
		"data", "payload", "item", "element", "delta", "txn", "ops", "steps",
	},
	"time": nil, "line": nil, "index": nil,
}

var dropDashes = strings.NewReplacer("_", "", "-", "")

// IsField reports whether name is that of a field of an event, here or in Jepsen.
func IsField(name string) bool {
	_, known := otherNames[name]
	return known
}

// Has reports whether the event has a field. s may be nil, here and below.
func (s *Spelling) Has(field string) bool { return s != nil && slices.Contains(s.Names, field) }

// NearMiss returns the name that was probably meant to be field, or "".
func (s *Spelling) NearMiss(field string) string {
	for _, name := range s.unknown() {
		folded := dropDashes.Replace(strings.ToLower(name))
		if folded == field || slices.Contains(otherNames[field], folded) || len(field) > 1 && oneSlipApart(folded, field) {
			return name
		}
	}
	return ""
}

// Hint is the end of a complaint that field is missing. It says what is there instead, if anything is.
func (s *Spelling) Hint(field string) string {
	const maxShown = 5
	if name := s.NearMiss(field); name != "" {
		return fmt.Sprintf("; should %.40q be %q?", name, field)
	}
	if names := s.unknown(); len(names) > 0 {
		return fmt.Sprintf("; these fields are ignored: %.40q", names[:min(len(names), maxShown)])
	}
	return ""
}

func (s *Spelling) unknown() []string {
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.Names), IsField)
}

// oneSlipApart reports whether a and b differ at most by one letter that is added or changed, or by two that are swapped.
func oneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return max(len(a), len(b)) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
