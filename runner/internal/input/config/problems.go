package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/runner/internal/text"
)

// Bounds on how many problems are looked into, and shown.
const (
	maxProblems      = 2000
	maxProblemsShown = 50
)

// route is the path from the top of a config to one of its values, such as nodes.db.args[0].
type route []step

// A step is the key of an object, or the index of a list as "[3]".
type step struct {
	name    string
	isIndex bool
}

func (r route) key(names ...string) route {
	r = slices.Clip(r)
	for _, name := range names {
		r = append(r, step{name: name})
	}
	return r
}

func (r route) index(i int) route {
	return append(slices.Clip(r), step{"[" + strconv.Itoa(i) + "]", true})
}

// to returns the route through these keys.
func to(names ...string) route { return route{}.key(names...) }

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]{0,79}$`)

func (r route) String() string {
	var b strings.Builder
	for _, s := range r {
		switch {
		case s.isIndex:
			b.WriteString(s.name)
		case identifier.MatchString(s.name):
			b.WriteString("." + s.name)
		default:
			b.WriteString("[" + text.Quote(s.name) + "]")
		}
	}
	return strings.TrimPrefix(b.String(), ".")
}

type problem struct {
	at      route
	message string
}

type problems []problem

func (p *problems) add(at route, format string, args ...any) {
	if !p.full() {
		*p = append(*p, problem{at, fmt.Sprintf(format, args...)})
	}
}

func (p *problems) full() bool { return len(*p) >= maxProblems }

// hasProblem reports whether a problem is already known at or inside a value. A check that depends on such a value would
// only add noise.
func (p *problems) hasProblem(at route) bool {
	return slices.ContainsFunc(*p, func(known problem) bool {
		return len(known.at) >= len(at) && slices.Equal(known.at[:len(at)], at)
	})
}

// format lists the problems in the order of the source. One mistake in a template for many nodes is shown once.
func (p problems) format(l *locator) string {
	type entry struct {
		place
		problem
		repeats int
	}
	var entries []entry
	for _, next := range p {
		where := l.find(next.at)
		i := slices.IndexFunc(entries, func(e entry) bool {
			return where.line > 0 && e.place == where && e.message == next.message &&
				e.at[len(e.at)-1] == next.at[len(next.at)-1]
		})
		if i >= 0 {
			entries[i].repeats++
		} else {
			entries = append(entries, entry{where, next, 0})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line))
	})
	var lines []string
	for _, e := range entries[:min(len(entries), maxProblemsShown)] {
		parts := []string{e.String(), e.at.String(), e.message}
		if e.repeats > 0 {
			parts[1] += fmt.Sprintf(" (and %d more)", e.repeats)
		}
		lines = append(lines, strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": "))
	}
	if len(entries) > maxProblemsShown {
		lines = append(lines, fmt.Sprintf("and at least %s", text.Count(len(entries)-maxProblemsShown, "more problem")))
	}
	return strings.Join(lines, "\n")
}
