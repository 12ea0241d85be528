package plan

import (
	"reflect"
	"strings"
	"testing"
)

func TestEachRowFitsItsFields(t *testing.T) {
	f := DefaultFaults()
	claimed := map[string]bool{}
	for spec := range Specs() {
		if spec.Kind.Spec() != spec {
			t.Errorf("%s has two rows", spec.Kind)
		}
		for _, key := range spec.Keys() {
			if claimed[key.Name] || key.Doc == "" {
				t.Errorf("%s is in two rows, or has no doc", key.Name)
			}
			claimed[key.Name] = true
		}
		if spec.Trigger == ByBranching {
			continue
		}
		want := map[Trigger]reflect.Type{AtRandomTimes: reflect.TypeFor[Rate](), OnOperation: reflect.TypeFor[Chance]()}[spec.Trigger]
		if got := spec.Key.field(&f, &f.NodeFaults).Type(); want != nil && got != want {
			t.Errorf("%s is a %v, want a %v", spec.Key.Name, got, want)
		}
		// sf.scale knows a rate by its suffix.
		if name, isRate := strings.CutSuffix(spec.Key.Name, "_per_sec"); name != string(spec.Kind) || isRate != (spec.Trigger == AtRandomTimes) {
			t.Errorf("%s has the key %s", spec.Kind, spec.Key.Name)
		}
		if _, ofWorld := worldFields[spec.Key.Name]; ofWorld != spec.Kind.OfWorld() || spec.Level(&f, &f.NodeFaults) != 0 {
			t.Errorf("%s is in the wrong struct, or is on by default", spec.Key.Name)
		}
		if length, ok := spec.Length(&f, &f.NodeFaults); spec.IsLasting() && (!ok || length.Min <= 0) {
			t.Errorf("%s lasts %v by default", spec.Kind, length)
		}
	}
	timing := func(field reflect.StructField) bool {
		_, found := reflect.TypeFor[Timing]().FieldByName(field.Name)
		return found
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Faults]()) {
		if isLevel := field.Type == reflect.TypeFor[Rate]() || field.Type == reflect.TypeFor[Chance](); isLevel && !timing(field) && !claimed[field.Tag.Get("json")] {
			t.Errorf("%s is in no row, so it would do nothing", field.Name)
		}
	}
}
