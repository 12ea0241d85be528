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
	// literals matches the strings, numbers and parameters of SQL, and lists matches a list of them or of rows.
	literals = regexp.MustCompile(`'(?:[^']|'')*'?|\$?\b\d+(?:\.\d+)?`)
	lists    = regexp.MustCompile(`\*(?:\)?, ?\(?\*)+`)
)

// Shape returns what requests of one sort have in common, as in "POST /orders/*". Pins store it, so it must not change.
func Shape(x *trace.Exchange) string {
	target := ""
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
		target = lists.ReplaceAllString(literals.ReplaceAllString(x.Target, "*"), "*")
	case trace.Redis: // Its keys could be anything.
	}
	const longest = 80
	return strings.ToValidUTF8(text.Clip(strings.TrimSpace(x.Method+" "+target), longest), "?")
}
