package plan

import (
	"slices"
	"strings"
)

// RequestScope is some of the requests between machines. An empty field matches all.
type RequestScope struct {
	// From has the callers, and To the machines that they ask.
	From []string `json:"from"`
	To   []string `json:"to"`
	// Path is a pattern in which * matches any text. One that starts with a slash is for the path alone, and any other for
	// the method and the path, a statement or a command: "POST /orders/*", "COMMIT", "SET session:*".
	Path string `json:"path"`
}

// Includes reports whether a request is in the scope. target is its path, or what follows the first word of its statement or command.
func (s *RequestScope) Includes(from, to, method, target string) bool {
	if len(s.From) > 0 && !slices.Contains(s.From, from) || len(s.To) > 0 && !slices.Contains(s.To, to) {
		return false
	}
	if strings.HasPrefix(target, "/") && !strings.Contains(s.Path, "?") {
		target, _, _ = strings.Cut(target, "?")
	}
	if !strings.HasPrefix(s.Path, "/") {
		target = strings.TrimSuffix(method+" "+target, " ")
	}
	return s.Path == "" || Matches(s.Path, target)
}

// Matches reports whether a pattern of a Plan, in which * matches any text, matches all of a text.
func Matches(pattern, text string) bool {
	first, pattern, wild := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, first)
	if !ok || !wild {
		return ok && text == ""
	}
	for {
		part, rest, more := strings.Cut(pattern, "*")
		if !more {
			return strings.HasSuffix(text, part)
		}
		if _, text, ok = strings.Cut(text, part); !ok {
			return false
		}
		pattern = rest
	}
}

// HasRequestFaults reports whether any fault that strikes a request is on.
func (p *Plan) HasRequestFaults() bool {
	for spec := range Specs() {
		if spec.OnRequest && (spec.Level(&p.Faults, &p.Faults.NodeFaults) > 0 || p.turnsOn(spec)) {
			return true
		}
	}
	return false
}

// StrikesRequest reports whether it is of a kind that strikes a request.
func (f Fault) StrikesRequest() bool {
	spec := f.Kind.Spec()
	return spec != nil && spec.OnRequest
}
