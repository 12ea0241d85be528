package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/run/failure"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// maxSymptomsShown bounds the symptoms that a text names. The JSON has them all.
const maxSymptomsShown = 5

// Symptom is one that seeds of a sweep had, and did not fail for.
type Symptom struct {
	// Symptom is as the lowest seed shows it.
	engine.Symptom
	Seed    uint64 `json:"seed"`
	Command string `json:"command"`
	// Seeds counts those that had it, and Total how often they did.
	Seeds int `json:"seeds"`
	Total int `json:"total"`
}

type symptomKey struct {
	kind  plan.Symptom
	cause failure.Key
}

var symptomTitles = map[plan.Symptom]string{
	plan.HandlerPanic: "A RECOVERED PANIC", plan.BadShutdown: "A BAD SHUTDOWN", plan.CrashLoop: "A CRASH LOOP", plan.LogLine: "A FORBIDDEN LINE",
}

// warned returns the symptoms of a run, less the one that it failed for.
func warned(r *engine.Result) []engine.Symptom {
	return slices.DeleteFunc(slices.Clone(r.Symptoms), func(s engine.Symptom) bool {
		return r.Class == engine.Symptomatic && s.Message == r.Message || s.Kind == plan.LogLine
	})
}

func (s *Summary) addSymptoms(r *engine.Result) {
	counted := map[symptomKey]bool{}
	for _, one := range warned(r) {
		if s.symptoms == nil {
			s.symptoms = map[symptomKey]*Symptom{}
		}
		key := symptomKey{one.Kind, failure.KeyOf(&engine.Result{Node: one.Node, Message: one.Message})}
		seen := cmp.Or(s.symptoms[key], &Symptom{})
		if seen.Total += one.Count; counted[key] {
			continue
		}
		if seen.Seeds++; seen.Seeds == 1 || r.Seed < seen.Seed {
			seen.Symptom, seen.Seed, seen.Command = one, r.Seed, s.Commands.Replay(r)
		}
		s.symptoms[key], counted[key] = seen, true
	}
}

// Symptoms lists those that failed no seed, the most widespread first.
func (s *Summary) Symptoms() []*Symptom {
	return slices.SortedFunc(maps.Values(s.symptoms), func(a, b *Symptom) int {
		return cmp.Or(cmp.Compare(b.Seeds, a.Seeds), cmp.Compare(a.Seed, b.Seed), cmp.Compare(a.At, b.At), cmp.Compare(a.Message, b.Message))
	})
}

func (s *Summary) symptomNotices() (notices []string) {
	all := s.Symptoms()
	for _, one := range all[:min(len(all), maxSymptomsShown)] {
		notices = append(notices, fmt.Sprintf("%s, %s in %s, such as seed %d: %s. Set fail_on.%s to fail such seeds.",
			symptomTitles[one.Kind], text.Count(one.Total, "time"), text.Count(one.Seeds, "seed"), one.Seed, symptomText(&one.Symptom), text.Line(string(one.Kind))))
	}
	if rest := len(all) - maxSymptomsShown; rest > 0 {
		notices = append(notices, fmt.Sprintf("and %s, in summary.json.", text.Count(rest, "more symptom")))
	}
	return notices
}

func symptomText(s *engine.Symptom) string {
	return text.Line(fmt.Sprintf("%s at %s: %s", s.Node, Time(s.At), text.Clip(s.Message, maxLine)))
}

// runSymptoms warns of those of one run, or returns "".
func runSymptoms(r *engine.Result) string {
	all := warned(r)
	var b strings.Builder
	for _, one := range all[:min(len(all), maxSymptomsShown)] {
		fmt.Fprintf(&b, "WARNING: %s (%s)\n", symptomText(&one), text.Count(one.Count, "time"))
	}
	if rest := len(all) - maxSymptomsShown; rest > 0 {
		fmt.Fprintf(&b, "and %s, which --json lists\n", text.Count(rest, "more symptom"))
	}
	return b.String()
}
