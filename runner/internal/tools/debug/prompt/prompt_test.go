package prompt

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugtest"
)

const cluster = "../testdata/cluster"

// open starts the workload with an argument. The client has a bank, which with crash loses power for a second.
func open(t testing.TB, mode string, crash bool, out io.Writer) *Prompt {
	setup := engine.Setup{Plan: debugtest.Plan([]string{mode}), Seed: 1}
	if setup.Plan.Limits.Busy = 20 * plan.Millisecond; mode == "client" {
		setup.Plan = debugtest.Plan([]string{mode}, "bank")
	}
	if crash {
		setup.Schedule = []plan.Fault{{At: 700 * plan.Millisecond, Kind: plan.Crash, Node: "bank", For: plan.Second}}
	}
	return &Prompt{Debugger: debugtest.Build(t, cluster).Open(t, setup), Out: out}
}

// These parts of an answer change with the Go release, or say little.
var unstable = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`(?m)^(   +\d+:.*|.* (runtime|os|syscall|log)\.\S+  \S+)\n`), ""},
	{regexp.MustCompile(`github\S+/cluster/`), ""},
	{regexp.MustCompile(`(\d\.\d)\d{5,8}s`), "${1}s"},
	{regexp.MustCompile(`goroutine ([2-9]|\d\d+)\b`), "goroutine N"},
	{regexp.MustCompile(`(?m)^([* ]) +\d+  `), "$1 "},
	{regexp.MustCompile(`mu:sync.Mutex\{.*?\}\}`), "mu:..."},
	{regexp.MustCompile(`0x[0-9a-f]{5,}`), "0x..."},
}

// TestScripts runs the files of testdata. In each, "open MODE [crash]" is followed by commands, in which @WORD is the line
// of the program that ends with that comment.
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			p := open(t, d.CmdArgs[0].Key, d.HasArg("crash"), &out)
			for line := range strings.SplitSeq(d.Input, "\n") {
				fmt.Fprintln(&out, "(seedfall)", line)
				line = regexp.MustCompile(`@\w+`).ReplaceAllStringFunc(line, func(word string) string { return debugtest.Build(t, cluster).At(t, word[1:]) })
				if err := p.Run(line); err != nil {
					fmt.Fprintln(&out, "error:", err)
				}
			}
			answer := out.String()
			for _, u := range unstable {
				answer = u.pattern.ReplaceAllString(answer, u.with)
			}
			return answer
		})
	})
}

// FuzzRun checks that no command panics, or leaves the debugger unable to go on.
func FuzzRun(f *testing.F) {
	for _, seed := range []string{
		`print b.accounts["ann"] + -len(name[1:]) << 2 / amount`, `p *(&b).x.(type)[::]`, `p uint8(1e300) % 0.5 == 'x' && nil < nil`, "p 1<<511*1e9999",
		`p "a"[0:1][0] &^ true`, "p <-b", "watch 1 + 1", "watch nil", "watch *b", "trace deposit ) (", "rev rev next", "frame 1 frame 0 up 9", "events 1s 2s 3s", "goto t0", "list :0",
	} {
		f.Add(seed)
	}
	p := open(f, "client", false, io.Discard)
	f.Fuzz(func(t *testing.T, line string) {
		for _, command := range []string{"clearall", "goto start", "break deposit", "continue", line} {
			if err := p.Run(command); err != nil && command != line {
				t.Fatalf("%s: %v", command, err)
			}
		}
	})
}
