package config

import (
	"strings"
	"time"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Bounds on the keys of this file. Every request and every line of output is compared with each pattern.
const (
	firstYear, lastYear = 1971, 2099
	maxPatterns         = 100
	maxPattern          = 500
)

// serviceKeys checks the keys for requests, symptoms and the date.
func (c *checker) serviceKeys(machines []string) {
	p := c.plan
	if start, err := time.Parse(time.RFC3339, p.StartTime); err != nil {
		c.add(to("start_time"), "want a date, a time and a zone, as in '2026-03-01T00:00:00Z', not %s", text.Quote(p.StartTime))
	} else if start.Year() < firstYear || start.Year() > lastYear {
		c.add(to("start_time"), "the year %d is out of range; want one from %d to %d", start.Year(), firstYear, lastYear)
	}

	at := to("faults", "requests")
	c.count(at, len(p.Faults.Requests))
	for i, scope := range p.Faults.Requests {
		c.members(at.index(i).key("from"), scope.From, machines)
		c.members(at.index(i).key("to"), scope.To, machines)
		switch method, _, _ := strings.Cut(scope.Path, " "); {
		case strings.HasPrefix(scope.Path, "http://") || strings.HasPrefix(scope.Path, "https://"):
			c.add(at.index(i).key("path"), "want only the path of the URL; name its host in to")
		case !strings.HasPrefix(method, "/") && !strings.HasPrefix(method, "*") && method != strings.ToUpper(method):
			c.add(at.index(i).key("path"), "%s would match no request; start it with a slash, or with a method or command in upper case", text.Quote(scope.Path))
		default:
			c.pattern(at.index(i).key("path"), scope.Path)
		}
	}

	at = to("fail_on", "log")
	c.count(at, len(p.FailOn.Log))
	for i, pattern := range p.FailOn.Log {
		if strings.Trim(pattern, "*") == "" && !c.hasProblem(at.index(i)) {
			c.add(at.index(i), "would match every line")
		}
		c.pattern(at.index(i), pattern)
	}
}

func (c *checker) count(at route, patterns int) {
	if patterns > maxPatterns {
		c.add(at, "%d entries are more than %d, the limit", patterns, maxPatterns)
	}
}

func (c *checker) pattern(at route, pattern string) {
	if len(pattern) > maxPattern {
		c.add(at, "is longer than %d bytes, the limit", maxPattern)
	} else if strings.ContainsAny(pattern, "\r\n") {
		c.add(at, "has a line break, so it would match nothing")
	}
}

// reliability reports a fault that a reliable node asks for itself. Those that it inherits are simply not drawn.
func (c *checker) reliability(at route, node *plan.Node) {
	world := &c.plan.Faults
	for spec := range plan.Specs() {
		if !node.Spared(spec) {
			continue
		}
		if own := spec.Level(world, &node.Faults); own > 0 && own != spec.Level(world, &world.NodeFaults) {
			c.add(at.key("faults", spec.Key.Name), "could never strike, as the node has reliable: true")
		}
	}
}
