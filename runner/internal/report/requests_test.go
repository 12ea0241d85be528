package report

import (
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/run/story"
)

func TestARequestStaysOneLineOfText(t *testing.T) {
	const hostile = "\x1b[2J\r\n\xff\u202e"
	x := trace.Exchange{Method: hostile, Target: hostile, Headers: hostile, Body: hostile, Status: hostile, Answer: hostile, Outcome: trace.Answered}
	told := &story.Story{Values: []string{hostile}, Steps: []story.Step{{Event: trace.Event{Kind: trace.Request, Exchange: x}}}}
	symptoms := []engine.Symptom{{Message: hostile}}
	for text, lines := range map[string]int{Request(&x, 1): 1, RunWithStory(&engine.Result{Verdict: engine.Fail, Symptoms: symptoms}, told, ""): 10} {
		if strings.ContainsAny(text, "\x1b\r\u202e\ufffd") || strings.Count(text, "\n") != lines {
			t.Errorf("got %q", text)
		}
	}
}
