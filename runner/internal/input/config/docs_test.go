package config

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine/plan"
)

const (
	manualPath  = "../../../../docs/config.md"
	libraryPath = "../../../../configs/seedfall.libsonnet"
	schemaPath  = "../../../../configs/seedfall.schema.json"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

// expectFile checks a file that follows the code, or with -rewrite refreshes it.
func expectFile(t *testing.T, path, want string) {
	t.Helper()
	if flag.Lookup("rewrite").Value.String() == "true" {
		if err := os.WriteFile(path, []byte(want), 0o666); err != nil {
			t.Fatal(err)
		}
	} else if read(t, path) != want {
		t.Errorf("%s is out of date; run go test ./runner/internal/input/config -rewrite", path)
	}
}

func TestSchemaIsCurrent(t *testing.T) {
	schema, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	expectFile(t, schemaPath, string(schema))
}

// sf.scale knows a rate by its name, and has to be told which keys are chances.
func TestTheLibraryKnowsEveryChance(t *testing.T) {
	list := "  local chances = [\n"
	for spec := range plan.Specs() {
		if spec.Trigger == plan.OnOperation {
			list += "    '" + spec.Key.Name + "',\n"
		}
	}
	library, declaration := read(t, libraryPath), regexp.MustCompile(`  local chances = \[[^\]]*`)
	if !declaration.MatchString(library) {
		t.Fatal("the library has no list of chances")
	}
	expectFile(t, libraryPath, declaration.ReplaceAllLiteralString(library, list+"  "))
}

// In the manual, a comment names a struct of package plan, and the table after it has that struct's keys.
var keyTable = regexp.MustCompile(`(?m)^<!-- keys: (\w+) -->\n(?:\|.*\n)*`)

func TestManualHasEveryKey(t *testing.T) {
	left := allKeys(reflect.TypeFor[plan.Plan](), map[string]key{})
	structs := map[string]reflect.Type{"Plan": reflect.TypeFor[plan.Plan](), "Timing": reflect.TypeFor[plan.Timing]()}
	for _, k := range left {
		element := k.typ
		for element.Name() == "" {
			element = element.Elem()
		}
		structs[element.Name()] = element
	}
	expectFile(t, manualPath, keyTable.ReplaceAllStringFunc(read(t, manualPath), func(old string) string {
		name := keyTable.FindStringSubmatch(old)[1]
		table := "<!-- keys: " + name + " -->\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n"
		for _, k := range keysOf(structs[name]) {
			if !strings.HasPrefix(k.id, name+".") {
				continue // The embedded struct has a table of its own.
			}
			delete(left, k.id)
			preset := ""
			if typed := asTyped(defaultsOf(structs[name]).FieldByIndex(k.index)); k.required {
				preset = "required"
			} else if typed != nil {
				preset = "`" + strings.NewReplacer(`"`, "'", ",", ", ").Replace(string(typed)) + "`"
			}
			table += fmt.Sprintf("| `%s` | %s | %s | %s |\n", k.name, describe(k.typ, k.rule), preset, k.doc)
		}
		return table
	}))
	for id := range left {
		t.Errorf("the manual lacks %s", id)
	}
}

func describe(t reflect.Type, r rule) string {
	low, high := r.bounds(t)
	switch {
	case t == durationType || t == rangeType:
		if r.max == 0 {
			return strings.ToLower(t.Name())
		}
		return fmt.Sprintf("%s, up to %dh", strings.ToLower(t.Name()), plan.Duration(high)/plan.Hour)
	case t == sizeType:
		return fmt.Sprintf("size, %v to %v", plan.Size(low), plan.Size(high))
	case t.Kind() == reflect.Pointer:
		return describe(t.Elem(), r)
	case t.Kind() == reflect.Slice:
		return "list: " + describe(t.Elem(), r)
	case t.Kind() == reflect.Map:
		return "map: " + describe(t.Elem(), r)
	case t.Kind() == reflect.Struct:
		return "object"
	case r.oneOf != nil:
		return "`" + strings.Join(r.oneOf, "`, `") + "`"
	case t.Kind() == reflect.String || t.Kind() == reflect.Bool:
		return t.Kind().String()
	case low == high:
		return decimal(low)
	case r.max == 0:
		return strings.ToLower(t.Name())
	}
	return decimal(low) + " to " + decimal(high)
}

func TestManualHasAllOfTheLibrary(t *testing.T) {
	var members []string
	if err := json.Unmarshal([]byte(eval(t, `std.flattenArrays([
		if std.isObject(sf[name]) then [name + '.' + key for key in std.objectFields(sf[name])] else [name]
		for name in std.objectFieldsAll(sf)])`)), &members); err != nil {
		t.Fatal(err)
	}
	var documented []string
	for _, row := range regexp.MustCompile("(?m)^\\| `sf\\.([\\w.]+)").FindAllStringSubmatch(read(t, manualPath), -1) {
		documented = append(documented, row[1])
	}
	if slices.Sort(documented); !slices.Equal(documented, members) {
		t.Errorf("the manual has\n%q, and the library\n%q", documented, members)
	}
}

func TestManualsExamplesAreValid(t *testing.T) {
	examples := regexp.MustCompile("(?s)```jsonnet\n(.*?)```").FindAllStringSubmatch(read(t, manualPath), -1)
	if len(examples) == 0 {
		t.Error("the manual has no examples")
	}
	for _, example := range examples {
		config := example[1]
		if strings.HasSuffix(config, ",\n") { // It shows only some keys of a config.
			config = "local sf = import 'seedfall.libsonnet';\n" +
				"{ nodes: sf.cluster(['a', 'b'], { binary: 'server' }), workload: { binary: 'client' } } + {\n" + config + "}\n"
		}
		sources := sourcesOf(t, config+"-- lib/team.libsonnet --\n{ faults: {} }")
		if _, err := compile(sources, io.Discard); err != nil {
			t.Errorf("%s\n%v", example[1], err)
		}
	}
}

func TestTheDefaultsOfTheSchemaAreThoseOfThePlan(t *testing.T) {
	p := reflect.ValueOf(plan.Default())
	for field, want := range p.Fields() {
		if field.Type.Kind() == reflect.Struct && !reflect.DeepEqual(defaultsOf(field.Type).Interface(), want.Interface()) {
			t.Errorf("%s: got %+v, want %+v", field.Name, defaultsOf(field.Type), want)
		}
	}
}
