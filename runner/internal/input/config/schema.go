package config

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
)

// schemaKey tells an editor where the schema is. It is no part of a plan.
const schemaKey = "$schema"

// schema is the part of JSON Schema that a config needs.
type schema struct {
	Schema      string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Default     json.RawMessage    `json:"default,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Type        string             `json:"type,omitempty"`
	AnyOf       []*schema          `json:"anyOf,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *float64           `json:"minimum,omitempty"`
	Maximum     *float64           `json:"maximum,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	MinItems    int                `json:"minItems,omitempty"`
	MaxItems    int                `json:"maxItems,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Names       *schema            `json:"propertyNames,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Entries     *schema            `json:"additionalProperties,omitempty"`
	Others      *bool              `json:"unevaluatedProperties,omitempty"`
	Defs        map[string]*schema `json:"$defs,omitempty"`
}

// Schema returns the JSON schema of an evaluated config, for editors. It has the keys, types and numeric bounds;
// Compile checks more.
func Schema() ([]byte, error) {
	duration := &schema{Ref: "#/$defs/Duration"}
	defs := definitions{
		"Duration": {AnyOf: []*schema{
			{Type: "string", Pattern: `^\+?(0|(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|μs|ms|s|m|h))+)$`},
			{Type: "integer", Minimum: new(0.0), Maximum: new(0.0)},
		}},
		"Range": {AnyOf: []*schema{
			duration,
			{Type: "array", Items: duration, MinItems: 2, MaxItems: 2},
			{
				Type: "object", Required: []string{"min", "max"}, Others: new(false),
				Properties: map[string]*schema{"min": duration, "max": duration},
			},
		}},
	}
	root := defs.value(reflect.TypeFor[plan.Plan](), rule{})
	defs["Plan"].Properties[schemaKey] = &schema{Description: "Where an editor finds this schema. seedfall ignores it.", Type: "string"}
	root.Schema, root.Title, root.Defs = "https://json-schema.org/draft/2020-12/schema", "A seedfall config", defs
	out, err := json.MarshalIndent(root, "", "  ")
	return append(insideKey.ReplaceAll(out, []byte(" $1")), '\n'), err
}

// insideKey matches the line breaks within one key's schema, which reads better on one line.
var insideKey = regexp.MustCompile(`\n(?: {10,}| {8}(}))`)

type definitions map[string]*schema

func (defs definitions) object(t reflect.Type) *schema {
	s := &schema{Type: "object", Properties: map[string]*schema{}, Others: new(false)}
	defaults := defaultsOf(t)
	for _, k := range keysOf(t) {
		value := defs.value(k.typ, k.rule)
		if k.id == "Plan.nodes" {
			value.Names = &schema{Pattern: hostPattern}
		}
		if k.required {
			s.Required = append(s.Required, k.name)
		} else {
			value = orNull(value)
			value.Default = asTyped(defaults.FieldByIndex(k.index))
		}
		value.Description = k.doc
		s.Properties[k.name] = value
	}
	return s
}

func defaultsOf(t reflect.Type) reflect.Value {
	p := plan.Default()
	for _, value := range []any{p, p.Workload, p.Faults, p.Faults.NodeFaults, p.Faults.Timing, p.Preempt, p.Limits, p.Properties, p.Races, p.FailOn} {
		if reflect.TypeOf(value) == t {
			return reflect.ValueOf(value)
		}
	}
	return fresh(t, &p)
}

// asTyped returns a default as a user would write it, or nil if it is empty or an object.
func asTyped(v reflect.Value) json.RawMessage {
	typed := v.Interface()
	switch value := typed.(type) {
	case plan.Range:
		typed = []plan.Duration{value.Min, value.Max}
	case plan.Size:
		typed = strings.ReplaceAll(value.String(), " ", "")
	}
	out, _ := json.Marshal(typed) // A plan is plain data.
	if string(out) == "null" || string(out) == `""` || out[0] == '{' {
		return nil
	}
	return out
}

func orNull(s *schema) *schema { return &schema{AnyOf: []*schema{s, {Type: "null"}}} }

func (defs definitions) value(t reflect.Type, r rule) *schema {
	low, high := r.bounds(t)
	switch {
	case t == sizeType:
		return &schema{AnyOf: []*schema{{Type: "integer", Minimum: &low, Maximum: &high}, {Type: "string", Pattern: sizePattern}}}
	case t == durationType || t.Kind() == reflect.Struct:
		if defs[t.Name()] == nil {
			defs[t.Name()] = defs.object(t)
		}
		return &schema{Ref: "#/$defs/" + t.Name()}
	case t.Kind() == reflect.Pointer:
		return defs.value(t.Elem(), r)
	case t.Kind() == reflect.Map:
		return &schema{Type: "object", Entries: orNull(defs.value(t.Elem(), r))}
	case t.Kind() == reflect.Slice:
		return &schema{Type: "array", Items: defs.value(t.Elem(), r)}
	case t.Kind() == reflect.String:
		return &schema{Type: "string", Enum: r.oneOf}
	case t.Kind() == reflect.Bool:
		return &schema{Type: "boolean"}
	case t.Kind() == reflect.Int:
		return &schema{Type: "integer", Minimum: &low, Maximum: &high}
	}
	return &schema{Type: "number", Minimum: &low, Maximum: &high}
}
