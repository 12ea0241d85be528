package pin

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/run/failure"
	"github.com/seedfall/seedfall/runner/internal/run/story"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// OutcomeVersion is the version of an Outcome as JSON.
const OutcomeVersion = 1

// State is the verdict on a pin.
type State string

// The states. Only Pass is green.
const (
	Pass  State = "pass"
	Fail  State = "fail"
	Stale State = "stale"
)

// Outcome is the result of playing a pin.
type Outcome struct {
	Version int   `json:"version"`
	State   State `json:"state"`
	// Tries is how many variations were played, and Passed how many passed after every fault had struck.
	Tries  int `json:"tries"`
	Passed int `json:"passed"`
	// Run is the variation that failed, and Why says why the pin is stale.
	Run *engine.Result `json:"run,omitempty"`
	Why string         `json:"why,omitempty"`
	// Story is that of Run, if it has one.
	Story *story.Story `json:"story,omitempty"`
	// Pinned is the message of the failure that was pinned, if Run failed in another way.
	Pinned string `json:"pinned,omitempty"`
}

// leastShare sets when a pin is stale: when every fault fires in fewer than 1/leastShare as many variations as when the
// pin was made.
const leastShare = 4

// enough returns how many variations must get there and pass. Where a pin's effects all but decide its failure, a few do.
func enough(pin *schedule.Pin) int {
	needed := pin.Struck / leastShare
	if len(pin.Effects) > 0 && pin.Failed > 1 && pin.Failed <= pin.Struck {
		needed = min(needed, int(math.Ceil(math.Log(missChance)/math.Log1p(-float64(pin.Failed-1)/float64(pin.Struck)))))
	}
	return max(1, needed)
}

// showsBug reports whether a variation shows a bug. A pin's faults may be denser than the config's, so running out of
// time proves nothing, unless that was the bug.
func showsBug(pin *schedule.Pin, r *engine.Result) bool {
	if r.Verdict == engine.Timeout || r.Class == engine.Liveness {
		return r.Verdict == pin.Failure.Verdict && r.Class == pin.Failure.Class
	}
	return r.Verdict == engine.Fail
}

// isPinned reports whether a run failed as the pinned one did. It ignores the source line, which moves with every edit.
func isPinned(f schedule.Failure, r *engine.Result) bool {
	return failure.SameMessage(r, &engine.Result{Verdict: f.Verdict, Class: f.Class, Node: f.Node, Message: f.Message, Where: r.Where})
}

// Check plays a pin's variations until one fails.
func Check(ctx context.Context, runner *experiment.Runner, pin *schedule.Pin) (*Outcome, error) {
	tries := make([]playResult, pin.Tries)
	failed, err := runner.First(ctx, pin.Tries, func(ctx context.Context, i int) (fails bool, err error) {
		if tries[i], err = play(ctx, runner, pin, i); err != nil {
			return false, err
		}
		if fails = !tries[i].strayed && showsBug(pin, tries[i].result); !fails {
			tries[i].result = &engine.Result{Verdict: tries[i].result.Verdict}
		}
		return fails, nil
	})
	if err != nil {
		return nil, err
	}
	o := &Outcome{Version: OutcomeVersion, State: Pass, Tries: pin.Tries}
	if failed >= 0 {
		o.State, o.Tries, o.Run = Fail, failed+1, tries[failed].result
		if !isPinned(pin.Failure, o.Run) {
			o.Pinned = pin.Failure.Message
		}
		var told story.Recorder
		if _, err := runner.Finish(ctx, runner.Watch(schedule.Of(o.Run, schedule.Digests{}), told.Add)); err != nil {
			return nil, err
		}
		o.Story = told.Tell(o.Run)
	}
	var furthest playResult
	for _, t := range tries[:o.Tries] {
		if t.gotThere(pin) && t.result.Verdict == engine.Pass {
			o.Passed++
		}
		if cmp.Or(t.struck-furthest.struck, t.passed-furthest.passed) > 0 || t.gotThere(pin) {
			furthest = t
		}
	}
	if o.State == Pass && o.Passed < enough(pin) {
		o.State, o.Why = Stale, whyStale(pin, furthest, o.Passed)
	}
	return o, nil
}

func whyStale(pin *schedule.Pin, furthest playResult, passed int) string {
	if effect := furthest.missing(pin); furthest.struck == len(pin.Faults) && effect != "" {
		return fmt.Sprintf("its faults still strike, but no longer bring about `%s`, which the failure needs; "+
			"if preventing that is the fix, remove it from the pin's effects", effect)
	}
	if furthest.struck == len(pin.Faults) {
		return fmt.Sprintf("only %d of its %d variations met every fault and its effects, while the config allows faults, and ran to a verdict, where %d did", passed, pin.Tries, pin.Struck)
	}
	a := pin.Faults[furthest.struck]
	if furthest.passed < len(a.After) {
		return fmt.Sprintf("its %s waits for %s, which never comes", a.Strike.Kind, describeLandmark(a.After[furthest.passed]))
	}
	return fmt.Sprintf("its %s no longer finds anything to strike", a.Strike.Kind)
}

// Status is the exit status that an Outcome amounts to.
func (o *Outcome) Status() status.Code {
	switch o.State {
	case Pass:
		return status.Pass
	case Fail:
		return status.Failure
	}
	return status.NoAnswer
}

// Text reports the outcome of the pin with this name. command replays a failure, and may be empty.
func (o *Outcome) Text(name, command string) string {
	head := strings.ToUpper(string(o.State)) + "  pin " + text.Line(name)
	switch o.State {
	case Pass:
		return fmt.Sprintf("%s: every fault struck in %d of %s, and none failed\n", head, o.Passed, text.Count(o.Tries, "variation"))
	case Fail:
		return fmt.Sprintf("%s, in variation %d%s\n\n%s", head, o.Tries, o.OtherFailureNote(), report.RunWithStory(o.Run, o.Story, command))
	}
	return head + ": " + text.Line(o.Why) + "\n" +
		report.Paragraphs("It no longer tests what it was made for. Edit its landmarks, pin the bug anew, or delete it.")
}

// OtherFailureNote returns a note to append to the report of a failure, if that is not the failure that was pinned.
// Otherwise it returns "".
func (o *Outcome) OtherFailureNote() string {
	if o.Pinned == "" {
		return ""
	}
	return " (the pin was made for another failure: " + report.Headline(&engine.Result{Message: o.Pinned}) + ")"
}

// ReadOutcome reads an Outcome that was stored as JSON.
func ReadOutcome(path string) (*Outcome, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var o Outcome
	if json.Unmarshal(content, &o) != nil || o.Version != OutcomeVersion || (o.State == Fail) != (o.Run != nil) {
		return nil, fmt.Errorf("%s is not the outcome of a pin, of version %d", path, OutcomeVersion)
	}
	return &o, nil
}

func describeLandmark(l schedule.Landmark) string {
	suffix := "th"
	if last := l.Count % 10; last >= 1 && last <= 3 && l.Count/10%10 != 1 {
		suffix = []string{"st", "nd", "rd"}[last-1]
	}
	return fmt.Sprintf("%s's %d%s `%s`", l.Node, l.Count, suffix, l.Event)
}

// describe words an anchored fault, as in "crash on db right after db's 3rd `fsync /wal/*` since db's 1st `restart`".
func describe(a *schedule.Anchored, first bool) string {
	f := &a.Strike
	words := string(f.Kind)
	if f.Node != "" {
		words += " on " + f.Node
	}
	switch {
	case f.StrikesRequest() && f.Op == 1 && len(a.After) > 0:
		words = string(f.Kind) + " for "
	case f.Op != 0:
		words += fmt.Sprintf(" at operation %d after ", f.Op)
	case f.At <= 1:
		words += " right after "
	default:
		words += fmt.Sprintf(" %v after ", f.At)
	}
	var since []string
	for i := range a.After {
		since = append(since, describeLandmark(a.After[len(a.After)-1-i]))
	}
	if !first {
		since = append(since, "the fault before")
	} else if len(since) == 0 {
		since = append(since, "the start")
	}
	return words + strings.Join(since, " since ")
}

// Run returns the first variation of a pin that fails, or else the pin itself.
func Run(ctx context.Context, runner *experiment.Runner, pin *schedule.Pin) (*engine.Result, error) {
	o, err := Check(ctx, runner, pin)
	if err != nil {
		return nil, err
	} else if o.Run != nil {
		return o.Run, nil
	}
	played, err := play(ctx, runner, pin, 0)
	return played.result, err
}
