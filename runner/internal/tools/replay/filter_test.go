package replay

import (
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

func TestFilter(t *testing.T) {
	events := []trace.Event{
		{At: 0, Node: "db", Kind: trace.Process, Text: "a"},
		{At: plan.Second + 999, Node: "workload", Kind: trace.Log, Text: "b"},
		{At: 2 * plan.Second, Kind: trace.Fault, Text: "c"},
		{At: plan.Hour, Node: "db", Kind: trace.Log, Text: "d"},
	}
	for args, want := range map[string]string{
		"":                          "abcd",
		"--node db":                 "acd",
		"--node db --node workload": "abcd",
		"--kind log,fault":          "bcd",
		"--from 2s":                 "cd",
		"--from 1s --to 1.000000s":  "b", // as its line shows the time
		"--to 0":                    "a",
		"--node db --kind log":      "d",
		"--node bd":                 `--node: unknown node "bd"; did you mean "db"?`,
		"--kind logs":               `--kind: unknown kind "logs"; did you mean "log"?`,
		"--from 2s --to 1s":         "--to 1s is before --from 2s",
		"--from -1s":                "--from and --to count from the start of the run, so they cannot be negative",
	} {
		var f filter
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		f.bind(flags)
		if err := flags.Parse(strings.Fields(args)); err != nil {
			t.Fatal(err)
		}
		got := ""
		for _, e := range events {
			if f.shows(e) {
				got += e.Text
			}
		}
		if err := f.validate(&plan.Plan{Nodes: map[string]plan.Node{"db": {}}}); err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", args, got, want)
		}
	}
}
