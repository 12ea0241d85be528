//go:build integration && long

package integration

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// TestOrdersPinHolds plays the pin of the double charge under changes to how the outbox is drained.
func TestOrdersPinHolds(t *testing.T) {
	changes := []string{
		"poll: '2s'", "poll: '20ms'", "batch: 1", "batch: 50, poll: '1s'", "workers: 5", "settle_together: true",
		"lease: '5s'", "timeout: '3s', lease: '4s'", "batch: 20, workers: 4, settle_together: true, poll: '700ms'", "poll: '3s', batch: 30, lease: '300ms'",
	}
	m := outside(t)
	build := m.read(t, "orders/BUILD.bazel")
	var labels []string
	for i, change := range changes {
		for version, bug := range map[string]string{"buggy": "'double_charge'", "fixed": "null"} {
			name := fmt.Sprint(version, i)
			m.write(t, "orders/"+name+".jsonnet", fmt.Sprintf("(import 'sim.jsonnet') + { bug:: %s, flags:: { %s } }", bug, change))
			build += fmt.Sprintf(`seedfall_test(name = %q, binaries = BINARIES, config = "%[1]s.jsonnet", deps = ["sim.jsonnet"], seeds = "1",
				pins = ["pins/seedfall_test/double_charge.json"])`+"\n", name)
			labels = append(labels, "//orders:"+name)
		}
	}
	m.write(t, "orders/BUILD.bazel", build)
	m.bazel(t, success, append([]string{"build", "--remote_download_outputs=all"}, labels...)...)

	outcomeOf := func(name string) (o struct {
		State, Why    string
		Tries, Passed int
	},
	) {
		check(t, json.Unmarshal([]byte(m.read(t, "bazel-bin/orders/"+name+".pins/results/orders/pins/seedfall_test/double_charge.json")), &o))
		return o
	}
	var states []string
	for i, change := range changes {
		buggy, fixed := outcomeOf(fmt.Sprint("buggy", i)), outcomeOf(fmt.Sprint("fixed", i))
		if t.Logf("%s: with the bug %+v, and without %+v", change, buggy, fixed); buggy.State == "pass" || fixed.State != "pass" {
			t.Errorf("the pin does not hold under %s", change)
		}
		states = append(states, buggy.State)
	}
	if failed := strings.Count(strings.Join(states, " "), "fail"); failed < 8 {
		t.Errorf("it fails under only %d changes", failed)
	}
}
