package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"testing"

	"github.com/seedfall/seedfall/engine/plan"
)

// allKeys finds every key of a config, by its name in rules.
func allKeys(t reflect.Type, found map[string]key) map[string]key {
	switch {
	case t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map:
		allKeys(t.Elem(), found)
	case t.Kind() == reflect.Struct && t != rangeType:
		for _, k := range keysOf(t) {
			found[k.id] = k
			allKeys(k.typ, found)
		}
	}
	return found
}

func TestEveryKeyHasARule(t *testing.T) {
	keys := allKeys(reflect.TypeFor[plan.Plan](), map[string]key{})
	for id, k := range keys {
		if k.doc == "" {
			t.Errorf("%s needs an entry in rules", id)
		}
		if (k.typ.Kind() == reflect.Int || k.typ == sizeType) && k.max == 0 {
			t.Errorf("%s needs a max in rules", id)
		}
	}
	for id := range rules {
		if _, ok := keys[id]; !ok {
			t.Errorf("rules has %s, which package plan lacks", id)
		}
	}
}

func TestScaleKnowsEveryChance(t *testing.T) {
	for _, kind := range plan.OpKinds {
		if got := eval(t, fmt.Sprintf("sf.scale({ %s: 0.25 }, 2).%[1]s", kind)); got != "0.5" {
			t.Errorf("twice a %s of 0.25 is %s", kind, got)
		}
	}
}

// Whatever the decoder accepts, it must accept again in the form that it writes, and with the same meaning.
func FuzzDecode(f *testing.F) {
	f.Add(`{"workload": {"binary": "client", "env": {"A": "b"}, "files": {"/a/b": "c"}}, "duration": "1h"}`)
	f.Add(`{"workload": {"binary": "client"}, "limits": {"disk": "1.5GiB", "memory": 1e8}, "preempt": {"every": 10},
		"faults": {"latency": ["1ms", "2ms"], "clock_jump": {"min": 0, "max": "1s"}, "partition_shapes": ["halves"]}}`)
	f.Add(`{"workload": {"binary": "client"}, "nodes": {"a": {"binary": "server", "standby": true, "expected_exits": [3]}},
		"admin": [{"at": "1s", "do": "add", "nodes": ["a"], "args": []}], "links": [{"from": ["a"], "latency": "1s"}],
		"redundant": [{"copies": [{"node": "a", "path": "/x"}, {"node": "a", "path": "/y"}], "block": 512}]}`)
	normalize := func(t *testing.T, source []byte) ([]byte, problems) {
		value, err := parseJSON(string(source))
		if err != nil {
			t.Skip()
		}
		p, found := decode(value, binaries, &hints)
		if len(found) > 0 {
			return []byte(found.format(&locator{})), found
		}
		out, err := canonical(p)
		if err != nil || !json.Valid(out) {
			t.Fatal(err)
		}
		return out, nil
	}
	f.Fuzz(func(t *testing.T, source string) {
		first, found := normalize(t, []byte(source))
		if len(found) > 0 {
			return
		}
		if second, _ := normalize(t, first); !bytes.Equal(first, second) {
			t.Errorf("the plan\n%s\nbecame\n%s", first, second)
		}
	})
}
