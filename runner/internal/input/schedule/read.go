package schedule

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

const (
	maxFileSize = 64 * plan.MiB
	maxProblems = 20
)

// Read reads a schedule, or the JSON of a run, and checks it against the plan.
func Read(path string, p *plan.Plan) (*Schedule, error) {
	source, err := text.ReadFile(path, int(maxFileSize))
	if err != nil {
		return nil, status.Badf("%s: %w", path, err)
	}
	return parse(path, source, p)
}

// A value is a piece of the file's JSON.
type value struct {
	field  string // as in faults[2].kind
	key    string
	offset int
	raw    string
}

// parser reads JSON more strictly than encoding/json, which ignores case and repeated keys. It also reports the line of
// each problem.
type parser struct {
	name, source string
	problems     []string
}

func parse(name, source string, p *plan.Plan) (*Schedule, error) {
	ps := parser{name: name, source: source}
	s := ps.schedule(p)
	if err := ps.err(); err != nil {
		return nil, err
	}
	return s, nil
}

func (ps *parser) err() error {
	if len(ps.problems) == 0 {
		return nil
	}
	return status.Badf("%s", strings.Join(ps.problems, "\n"))
}

func (ps *parser) fail(v value, format string, args ...any) {
	if len(ps.problems) < maxProblems {
		place := fmt.Sprintf("%s:%d: ", ps.name, 1+strings.Count(ps.source[:v.offset], "\n"))
		if v.field != "" {
			place += text.Clip(v.field, 100) + ": "
		}
		ps.problems = append(ps.problems, place+fmt.Sprintf(format, args...))
	}
}

// document returns the whole file, if it is JSON and of no later version.
func (ps *parser) document(format string, version int) (top value, ok bool) {
	var whole json.RawMessage
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(ps.source), &whole)); ok {
		at := max(0, int(syntax.Offset)-1)
		before := strings.TrimSpace(ps.source[:at])
		// A user who deletes the last fault by hand leaves a trailing comma.
		if strings.HasSuffix(before, ",") && strings.ContainsAny(ps.source[at:at+1], "]}") {
			ps.fail(value{offset: strings.LastIndex(ps.source[:at], ",")}, "not JSON: remove the comma after the last item")
		} else {
			ps.fail(value{offset: at}, "not JSON: %v", syntax)
		}
		return top, false
	}
	top = value{raw: ps.source}
	// Check the version first, since each new key of a later format would be reported as a mistake.
	var header struct{ Version float64 }
	if json.Unmarshal(whole, &header) == nil && header.Version > float64(version) {
		ps.fail(top, "this seedfall reads %s up to version %d, not %v; upgrade seedfall", format, version, header.Version)
		return top, false
	}
	return top, true
}

func (ps *parser) schedule(p *plan.Plan) *Schedule {
	top, ok := ps.document("schedules", Version)
	if !ok {
		return nil
	}
	s := &Schedule{Faults: []plan.Fault{}}
	known := append(keysOf[engine.Result](), "digests", "runs", "shrink", "explore")
	for _, v := range ps.object(top, known, "version", "seed", "faults") {
		switch v.key {
		case "version":
			if version := 0; ps.decode(v, &version) && version != Version {
				ps.fail(v, "want %d, not %d", Version, version)
			}
		case "seed":
			ps.decode(v, &s.Seed)
		case "digests":
			fill(ps, v, &s.Digests)
		case "overrides":
			s.Overrides = ps.overrides(v, p)
		case "faults":
			rules := newRules(p)
			for _, item := range ps.list(v) {
				if len(ps.problems) == maxProblems {
					break
				}
				s.Faults = append(s.Faults, ps.fault(item, rules))
			}
		}
	}
	return s
}

func (ps *parser) fault(v value, r *rules) plan.Fault {
	var f plan.Fault
	before := len(ps.problems)
	given := fill(ps, v, &f, "kind")
	if len(ps.problems) > before {
		return f
	}
	r.check(&f, func(key string) bool { _, ok := given[key]; return ok }, func(key, complaint string) {
		at, ok := given[key]
		if !ok {
			at = value{field: v.field + "." + key, offset: v.offset}
		}
		ps.fail(at, "%s", complaint)
	})
	return f
}

func keysOf[T any]() []string {
	var keys []string
	for field := range reflect.TypeFor[T]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		keys = append(keys, key)
	}
	return keys
}

// fill decodes an object into a struct, and returns its members by key.
func fill[T any](ps *parser, v value, out *T, required ...string) map[string]value {
	keys, given := keysOf[T](), map[string]value{}
	for _, member := range ps.object(v, keys, required...) {
		given[member.key] = member
		field := reflect.ValueOf(out).Elem().Field(slices.Index(keys, member.key)).Addr().Interface()
		if cuts, ok := field.(*[]plan.Cut); ok {
			for _, item := range ps.list(member) {
				var cut plan.Cut
				fill(ps, item, &cut, "from", "to")
				*cuts = append(*cuts, cut)
			}
		} else {
			ps.decode(member, field)
		}
	}
	return given
}

func (ps *parser) decode(v value, out any) bool {
	if json.Unmarshal([]byte(v.raw), out) == nil {
		return true
	}
	want := "a whole number"
	switch out.(type) {
	case *plan.Duration:
		want = `a duration such as "1.5s"`
	case *uint64:
		want = "a whole number from 0 to 2^64-1"
	case *uint32:
		want = "a whole number from 0 to 2^32-1"
	case *string, *plan.Kind, *plan.Mode, *plan.Sabotage, *engine.Verdict, *engine.Class:
		want = "a string"
	case *[]string:
		want = "a list of strings"
	case *map[string]plan.Duration:
		want = `an object of durations such as "1.5s"`
	case *map[string]string:
		want = "an object of strings"
	}
	ps.fail(v, "want %s, not %s", want, brief(v))
	return false
}

func brief(v value) string { return text.Line(text.Clip(strings.TrimSpace(v.raw), 40)) }

// object returns the members that are known and not null.
func (ps *parser) object(v value, known []string, required ...string) []value {
	all, ok := split(v, '{')
	if !ok {
		ps.fail(v, "want an object, not %s", brief(v))
		return nil
	}
	var members []value
	seen, misspelt := map[string]bool{}, map[string]bool{}
	for _, member := range all {
		switch {
		case len(ps.problems) == maxProblems:
		case !slices.Contains(known, member.key):
			ps.fail(member, "%s", text.Unknown("key", member.key, known))
			if nearest, near := text.Nearest(member.key, known); near {
				misspelt[nearest] = true
			}
		case member.raw == "null":
		case seen[member.key]:
			ps.fail(member, "is given twice")
		default:
			members, seen[member.key] = append(members, member), true
		}
	}
	for _, key := range required {
		// A misspelt key has been reported already, so do not also call it missing.
		if !seen[key] && !misspelt[key] {
			ps.fail(v, "%q is required", key)
		}
	}
	return members
}

func (ps *parser) list(v value) []value {
	items, ok := split(v, '[')
	if !ok {
		ps.fail(v, "want a list, not %s", brief(v))
	}
	return items
}

// split takes apart valid JSON, if it opens with the given bracket.
func split(v value, open json.Delim) (parts []value, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(v.raw))
	if token, err := decoder.Token(); err != nil || token != open {
		return nil, false
	}
	for decoder.More() {
		part := value{field: fmt.Sprintf("%s[%d]", v.field, len(parts))}
		if open == '{' {
			token, _ := decoder.Token()
			part.key, _ = token.(string)
			part.field = strings.TrimPrefix(v.field+"."+text.Line(part.key), ".")
		}
		var raw json.RawMessage
		if decoder.Decode(&raw) != nil {
			return nil, false
		}
		end := int(decoder.InputOffset())
		part.offset, part.raw = v.offset+end-len(raw), v.raw[end-len(raw):end]
		parts = append(parts, part)
	}
	return parts, true
}
