package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// decoder fills in a plan from decoded JSON. It notes a bad value, leaves the default in its place and goes on, so
// that the user hears of every problem at once.
type decoder struct {
	problems
	plan  *plan.Plan
	hints *manifest.Hints
	keys  map[reflect.Type][]key
}

// decode makes a plan from an evaluated config, and checks it.
func decode(config any, binaries []string, hints *manifest.Hints) (*plan.Plan, problems) {
	p := plan.Default()
	d := decoder{plan: &p, hints: hints, keys: map[reflect.Type][]key{}}
	top, ok := config.(map[string]any)
	if !ok {
		d.wrongType(nil, "an object with a workload", config)
		return nil, d.problems
	}
	// Check the version first, since each new key of a later format would be reported as a mistake.
	if number, ok := top["version"].(json.Number); ok {
		if version, _ := number.Float64(); version > plan.Version {
			d.add(to("version"), "this seedfall reads configs up to version %d, not %v; upgrade seedfall", plan.Version, version)
			return nil, d.problems
		}
	}
	if nodes, ok := top["nodes"].(map[string]any); ok && len(nodes) > plan.MaxNodes {
		d.add(to("nodes"), "%d nodes are more than %d, the limit", len(nodes), plan.MaxNodes)
		return nil, d.problems
	}
	if _, ok := top[schemaKey].(string); !ok && top[schemaKey] != nil {
		d.wrongType(to(schemaKey), "a string", top[schemaKey])
	}
	delete(top, schemaKey)
	d.object(nil, top, reflect.ValueOf(&p).Elem())
	c := checker{d.problems, &p, slices.Sorted(slices.Values(binaries)), slices.Sorted(maps.Keys(p.Nodes))}
	c.check()
	return &p, c.problems
}

func (d *decoder) value(at route, r rule, in any, out reflect.Value) {
	if d.full() {
		return
	}
	switch t := out.Type(); {
	case t == durationType:
		if duration, ok := d.duration(at, r, in); ok {
			out.SetInt(int64(duration))
		}
	case t == rangeType:
		d.span(at, r, in, out)
	case t == sizeType:
		d.size(at, r, in, out)
	case t.Kind() == reflect.Pointer:
		out.Set(reflect.New(t.Elem()))
		d.value(at, r, in, out.Elem())
	case t.Kind() == reflect.Struct:
		d.object(at, in, out)
	case t.Kind() == reflect.Map:
		d.table(at, r, in, out)
	case t.Kind() == reflect.Slice:
		d.list(at, r, in, out)
	case t.Kind() == reflect.String:
		d.word(at, r, in, out)
	case t.Kind() == reflect.Bool:
		if b, ok := in.(bool); ok {
			out.SetBool(b)
		} else {
			d.wrongType(at, "true or false", in)
		}
	default:
		d.number(at, r, in, out)
	}
}

func (d *decoder) keysOf(t reflect.Type) []key {
	if d.keys[t] == nil {
		d.keys[t] = keysOf(t)
		// Nodes inherit the config's faults, so those are decoded first.
		if i := slices.IndexFunc(d.keys[t], func(k key) bool { return k.id == "Plan.faults" }); i >= 0 {
			d.keys[t][0], d.keys[t][i] = d.keys[t][i], d.keys[t][0]
		}
	}
	return d.keys[t]
}

// object decodes an object into a struct. It treats null as absent, since that is what jsonnet's "if" without "else"
// gives.
func (d *decoder) object(at route, in any, out reflect.Value) {
	fields, ok := in.(map[string]any)
	if !ok {
		d.wrongType(at, "an object", in)
		return
	}
	keys := d.keysOf(out.Type())
	known := make([]string, len(keys))
	for i, k := range keys {
		known[i] = k.name
	}
	misspelt := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, name) && !d.full() {
			d.add(at.key(name), "%s", d.unknownKey(out.Type(), name, known))
			nearest, near := text.Nearest(name, known)
			misspelt[nearest] = misspelt[nearest] || near
		}
	}
	for _, k := range keys {
		field := out.FieldByIndex(k.index)
		if value := fields[k.name]; value != nil {
			d.value(at.key(k.name), k.rule, value, field)
		} else if k.required && !misspelt[k.name] {
			d.add(at.key(k.name), "is required")
		}
		// Make nil lists and maps empty, so that equal plans give the same JSON.
		if field.Kind() == reflect.Slice && field.IsNil() {
			field.Set(reflect.MakeSlice(k.typ, 0, 0))
		} else if field.Kind() == reflect.Map && field.IsNil() {
			field.Set(reflect.MakeMap(k.typ))
		}
	}
}

func (d *decoder) unknownKey(in reflect.Type, name string, known []string) string {
	_, ofWorld := rules["Faults."+name]
	_, ofNode := rules["NodeFaults."+name]
	switch {
	case in == reflect.TypeFor[plan.NodeFaults]() && ofWorld:
		return "applies to the whole world, so it belongs in the top-level faults"
	case (ofWorld || ofNode) && slices.Contains(known, "faults"):
		return "belongs in faults"
	case name == "net_overlay" || name == "compat_overlay" || name == "seeds" || name == "binaries":
		return "is " + d.hints.Setting + ", not a key of the config"
	}
	return text.Unknown("key", name, known)
}

// fresh returns an element of a list or map, with its defaults.
func fresh(t reflect.Type, p *plan.Plan) reflect.Value {
	element := reflect.New(t)
	switch element := element.Interface().(type) {
	case *plan.Node:
		*element = plan.DefaultNode(p.Faults.NodeFaults)
	case *plan.Redundancy:
		element.Block = plan.DefaultBlock
	}
	return element.Elem()
}

func (d *decoder) table(at route, r rule, in any, out reflect.Value) {
	entries, ok := in.(map[string]any)
	if !ok {
		d.wrongType(at, "an object", in)
		return
	}
	out.Set(reflect.MakeMap(out.Type()))
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if entries[name] != nil {
			element := fresh(out.Type().Elem(), d.plan)
			d.value(at.key(name), r, entries[name], element)
			out.SetMapIndex(reflect.ValueOf(name), element)
		}
	}
}

func (d *decoder) list(at route, r rule, in any, out reflect.Value) {
	items, ok := in.([]any)
	if !ok {
		d.wrongType(at, "a list", in)
		return
	}
	list := reflect.MakeSlice(out.Type(), 0, len(items))
	for i, item := range items {
		element := fresh(out.Type().Elem(), d.plan)
		d.value(at.index(i), r, item, element)
		list = reflect.Append(list, element)
	}
	out.Set(list)
}

func (d *decoder) word(at route, r rule, in any, out reflect.Value) {
	s, ok := in.(string)
	switch {
	case !ok:
		d.wrongType(at, "a string", in)
	case r.oneOf != nil && !slices.Contains(r.oneOf, s):
		d.add(at, "%s", text.Unknown("value", s, r.oneOf))
	case r.required && s == "":
		d.add(at, "is empty")
	default:
		out.SetString(s)
	}
}

func (d *decoder) number(at route, r rule, in any, out reflect.Value) {
	want := "a number"
	if out.CanInt() {
		want = "a whole number"
	}
	typed, ok := in.(json.Number)
	n, _ := typed.Float64()
	low, high := r.bounds(out.Type())
	switch {
	case !ok || out.CanInt() && n != math.Trunc(n):
		d.wrongType(at, want, in)
	case n < low || n > high:
		d.add(at, "%s is out of range; want %s from %s to %s", decimal(n), want, decimal(low), decimal(high))
	case out.CanInt():
		out.SetInt(int64(n))
	default:
		out.SetFloat(math.Abs(n)) // -0 is written differently from 0.
	}
}

func (d *decoder) duration(at route, r rule, in any) (plan.Duration, bool) {
	if in == json.Number("0") {
		in = "0s"
	}
	s, ok := in.(string)
	if !ok {
		d.wrongType(at, "a duration with its unit, as in '250ms' or '30s'", in)
		return 0, false
	}
	var duration plan.Duration
	if err := duration.UnmarshalText([]byte(text.Clip(s, 80))); err != nil {
		d.add(at, "%v", err)
		return 0, false
	}
	low, high := r.bounds(durationType)
	if duration < plan.Duration(low) || duration > plan.Duration(high) {
		d.add(at, "%s is out of range; want a duration from %v to %v", s, plan.Duration(low), plan.Duration(high))
		return 0, false
	}
	return duration, true
}

// span decodes a plan.Range from '5ms', ['1ms', '5ms'] or {min: '1ms', max: '5ms'}.
func (d *decoder) span(at route, r rule, in any, out reflect.Value) {
	const want = "a duration or a range, as in '5ms', ['1ms', '5ms'] or {min: '1ms', max: '5ms'}"
	var ends [2]any
	var places [2]route
	switch in := in.(type) {
	case []any:
		if len(in) != 2 {
			d.add(at, "want %s, not a list of %d", want, len(in))
			return
		}
		ends, places = [2]any(in), [2]route{at.index(0), at.index(1)}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(in)) {
			if name != "min" && name != "max" {
				d.add(at.key(name), "%s", text.Unknown("key", name, []string{"min", "max"}))
				return
			}
		}
		if in["min"] == nil || in["max"] == nil {
			d.add(at, "needs both min and max")
			return
		}
		ends, places = [2]any{in["min"], in["max"]}, [2]route{at.key("min"), at.key("max")}
	default:
		if exact, ok := d.duration(at, r, in); ok {
			out.Set(reflect.ValueOf(plan.Range{Min: exact, Max: exact}))
		}
		return
	}
	low, lowOK := d.duration(places[0], r, ends[0])
	high, highOK := d.duration(places[1], r, ends[1])
	switch {
	case !lowOK || !highOK:
	case low > high:
		d.add(at, "runs backwards: %v is more than %v", low, high)
	default:
		out.Set(reflect.ValueOf(plan.Range{Min: low, Max: high}))
	}
}

const sizePattern = `^([0-9]{1,20}(?:\.[0-9]{1,20})?) ?(B|KiB|MiB|GiB|TiB)$`

var (
	sizeSyntax = regexp.MustCompile(sizePattern)
	sizeUnits  = map[string]plan.Size{"B": 1, "KiB": plan.KiB, "MiB": plan.MiB, "GiB": plan.GiB, "TiB": 1024 * plan.GiB}
)

// SizeWanted says what ParseSize accepts. 'MB' is refused, since people mean two things by it.
const SizeWanted = "a size in B, KiB, MiB, GiB or TiB such as '64MiB'"

// ParseSize returns the number of bytes in a size with a unit, or nil if it is none.
func ParseSize(size string) *big.Rat {
	parts := sizeSyntax.FindStringSubmatch(size)
	if parts == nil {
		return nil
	}
	bytes, _ := new(big.Rat).SetString(parts[1])
	return bytes.Mul(bytes, big.NewRat(int64(sizeUnits[parts[2]]), 1))
}

// size decodes a number of bytes, or '64MiB'.
func (d *decoder) size(at route, r rule, in any, out reflect.Value) {
	var bytes *big.Rat
	switch in := in.(type) {
	case json.Number:
		bytes, _ = new(big.Rat).SetString(string(in))
	case string:
		bytes = ParseSize(in)
	}
	if bytes == nil || !bytes.IsInt() {
		d.wrongType(at, "a whole number of bytes, or "+SizeWanted, in)
		return
	}
	if n, _ := bytes.Float64(); n < r.min || n > r.max {
		d.add(at, "%s is out of range; want a size from %v to %v",
			text.Clip(fmt.Sprint(in), 40), plan.Size(r.min), plan.Size(r.max))
		return
	}
	out.SetInt(bytes.Num().Int64())
}

func (d *decoder) wrongType(at route, want string, in any) {
	got := "null"
	switch in := in.(type) {
	case map[string]any:
		got = "an object"
	case []any:
		got = "a list"
	case string:
		got = "the string " + text.Quote(in)
	case json.Number:
		n, _ := in.Float64()
		got = "the number " + decimal(n)
	case bool:
		got = strconv.FormatBool(in)
	}
	d.add(at, "want %s, not %s", want, got)
}

// decimal writes a number as a user would, unless it is very long.
func decimal(n float64) string {
	if s := strconv.FormatFloat(n, 'f', -1, 64); len(s) <= 20 {
		return s
	}
	return strings.Replace(strconv.FormatFloat(n, 'g', -1, 64), "e+", "e", 1)
}
