package shrink

import (
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
)

func TestAShrinkThatStoppedEarlyDoesNotClaimToBeDone(t *testing.T) {
	a := Answer{Shrink: Summary{Minimal: true}}
	a.Result = &engine.Result{Verdict: engine.Fail, Faults: []plan.Fault{{Kind: plan.Crash}}}
	for _, a.Shrink.Stopped = range []string{"", "the budget is spent"} {
		got, stopped := a.Text(""), a.Shrink.Stopped != ""
		if strings.Contains(got, "Stopped early") != stopped || strings.Contains(got, "Without any one") == stopped {
			t.Errorf("got\n%s", got)
		}
	}
}
