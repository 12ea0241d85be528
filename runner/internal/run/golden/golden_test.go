package golden

import (
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
)

func TestJudge(t *testing.T) {
	commands := manifest.Commands{Prefixes: map[manifest.Mode]string{manifest.Update: "update"}}
	many := strings.Repeat("x\n", 100_000)
	for _, c := range []struct{ want, got, explanation string }{
		{"a\n", "a\n", ""},
		{"", "", ""},
		{"\uFEFFa\r\nb\r\n", "a\nb\n", ""},
		{"a\r\nb\r\nc\r\n", "a\nB\nc\n", "--- out\n+++ this run\n@@ line 1 @@\n a\n-b\n+B\n c\nTo accept this output: update --seed 3\n"},
		{"a\n", "a\r\n", "-a\n+a\\r\n"},
		{"a\n", "a", "+a\n\\ No newline"},
		{"\x00\r\n", "\x00\n", "at byte 1"},
		{many + "a\n" + many, many + "b\n" + many, "@@ line 99998 @@"},
	} {
		f := Files{commands, manifest.Hints{}, map[string]plan.Output{"out": {Node: "db", Path: "/out"}}, map[string][]byte{"out": []byte(c.want)}}
		r := &engine.Result{Seed: 3, Verdict: engine.Pass, Outputs: map[string][]byte{"out": []byte(c.got)}}
		if f.Judge(r); (r.Verdict == engine.Pass) != (c.explanation == "") || !strings.Contains(r.Explanation, c.explanation) {
			t.Errorf("%.20q against %.20q: %s\n%s", c.got, c.want, r.Verdict, r.Explanation)
		}
	}
}

func TestMissingFileFails(t *testing.T) {
	f, r := Files{hints: manifest.Hints{GoldenFiles: "the golden attribute"}, outputs: map[string]plan.Output{"out": {}}}, &engine.Result{Verdict: engine.Pass}
	if f.Judge(r); r.Verdict != engine.Fail || !strings.Contains(r.Message, "golden attribute") {
		t.Errorf("%s: %s", r.Verdict, r.Message)
	}
}
