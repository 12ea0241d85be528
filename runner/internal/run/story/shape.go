package story

import (
	"regexp"
	"strings"

	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/text"
)

var (
	// id matches a part of a path that has a digit or is long, and version those of them that name an API's version.
	id      = regexp.MustCompile(`^(?:[^.]*\d.*|[^.]{20,})$`)
	version = regexp.MustCompile(`^v\d{1,2}(?:(?:alpha|beta)\d*)?$`)
	// table matches the first one that a statement names, after its first word.
	table = regexp.MustCompile(`(?i)\b(FROM|INTO|TABLE) ("?[\pL_][\pL\pN_."]*)`)
)

// Shape returns what requests of one sort have in common, as in "POST /orders/*" or "DELETE FROM outbox". Pins
// store it, so it must not change.
func Shape(x *trace.Exchange) string {
	method, target := x.Method, ""
	switch x.Protocol {
	case trace.GRPC:
		target = x.Target
	case trace.HTTP1, trace.HTTP2:
		path, _, _ := strings.Cut(x.Target, "?")
		parts := strings.Split(path, "/")
		for i, part := range parts {
			if id.MatchString(part) && !version.MatchString(part) {
				parts[i] = "*"
			}
		}
		target = strings.Join(parts, "/")
	case trace.Postgres:
		statement := x.Target
		if x.Method == "PREPARE" { // A driver may or may not take that step, so it counts as its statement.
			method, statement, _ = strings.Cut(statement, " ")
			method = strings.ToUpper(method)
		}
		if method == "UPDATE" {
			target, _, _ = strings.Cut(statement, " ")
		} else if found := table.FindStringSubmatch(statement); found != nil {
			target = strings.ToUpper(found[1]) + " " + found[2]
		}
	case trace.Redis: // Its keys could be anything.
	}
	const longest = 80
	return strings.ToValidUTF8(text.Clip(strings.TrimSpace(method+" "+target), longest), "?")
}
