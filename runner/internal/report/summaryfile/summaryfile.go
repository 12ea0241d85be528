// Package summaryfile makes summary.json: what a sweep found, what it exercised, and whether more seeds would help. It
// holds no wall-clock time and no path of the host, so the same results always give the same bytes.
package summaryfile

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/seeds"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/failure"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// Version is the version of a Summary as JSON.
const Version = 1

// Summary is summary.json. Its lists are never nil.
type Summary struct {
	Version int    `json:"version"`
	Label   string `json:"label"`
	// Status is the test's exit status.
	Status         status.Code `json:"status"`
	Seeds          int         `json:"seeds"`
	Passed         int         `json:"passed"`
	VirtualSeconds float64     `json:"virtual_seconds"`
	Failures       []Failure   `json:"failures"`
	Cases          []Case      `json:"cases"`
	Properties     []Property  `json:"properties"`
	Faults         []Fault     `json:"faults"`
	// Warnings are signs that the sweep proves less than it seems to.
	Warnings    []string       `json:"warnings"`
	Unsupported map[string]int `json:"unsupported,omitempty"`
	Utilization Utilization    `json:"utilization"`
	// Leaks are those that were only warned of.
	Leaks []*report.Leak `json:"leaks,omitempty"`
	// Symptoms too.
	Symptoms []*report.Symptom `json:"symptoms,omitempty"`
}

// Failure is the seeds that did not pass for one cause, as the lowest of them shows it.
type Failure struct {
	Verdict engine.Verdict `json:"verdict"`
	Class   engine.Class   `json:"class,omitempty"`
	Node    string         `json:"node,omitempty"`
	Message string         `json:"message"`
	Where   string         `json:"where,omitempty"`
	Seed    uint64         `json:"seed"`
	Command string         `json:"command"`
	// ShrunkCommand replays that seed with the fewest faults that were found to do, if it was shrunk.
	ShrunkCommand string  `json:"shrunk_command,omitempty"`
	Count         int     `json:"count"`
	Rate          float64 `json:"rate"`
	// Seeds are ranges, such as "15-18".
	Seeds []string `json:"seeds"`
	// Variants are the messages of those seeds that differ from Message in more than numbers.
	Variants []failure.Variant `json:"variants,omitempty"`
}

// Case is a part of the test other than a seed, such as a pin.
type Case struct {
	Name   string      `json:"name"`
	Status status.Code `json:"status"`
	Text   string      `json:"text"`
}

// Property counts the seeds in which one ran, held at least once, and ended the run.
type Property struct {
	Kind    engine.PropertyKind `json:"kind"`
	Message string              `json:"message"`
	Where   string              `json:"where"`
	Ran     int                 `json:"ran"`
	Held    int                 `json:"held"`
	Failed  int                 `json:"failed"`
	// Shortfall and Excuse are those of a report.PropertyStatus.
	Shortfall string `json:"shortfall,omitempty"`
	Excuse    string `json:"excuse,omitempty"`
}

// Fault counts the faults of a kind that fired, and the seeds that had any.
type Fault struct {
	Kind  plan.Kind `json:"kind"`
	Count int       `json:"count"`
	Seeds int       `json:"seeds"`
}

// Collector takes in the results of a sweep, in the order of its seeds. The zero Collector is ready for use.
type Collector struct {
	passed      int
	properties  map[[2]string]Property
	faults      map[plan.Kind]Fault
	unsupported map[string]int
	discoveries
}

// Add takes in the next seed's result.
func (s *Collector) Add(r *engine.Result) {
	if s.properties == nil {
		s.properties, s.faults, s.unsupported = map[[2]string]Property{}, map[plan.Kind]Fault{}, map[string]int{}
	}
	s.begin(r.Seed, r.Coverage)
	if r.Verdict == engine.Pass {
		s.passed++
	}
	for _, p := range r.Properties {
		s.addProperty(r, &p)
	}
	fired := map[plan.Kind]int{}
	for _, f := range r.Faults {
		fired[f.Kind]++
	}
	for kind, count := range fired {
		s.faults[kind] = Fault{kind, s.faults[kind].Count + count, s.faults[kind].Seeds + 1}
		s.signal("fault " + string(kind))
	}
	for call, count := range r.Unsupported {
		s.unsupported[call] += count
	}
}

func (s *Collector) addProperty(r *engine.Result, p *engine.Property) {
	key := [2]string{p.Message, string(p.Kind)}
	sum := s.properties[key]
	if p.Ran {
		sum.Ran++
	}
	if p.Held {
		sum.Held++
		s.signal("property " + string(p.Kind) + " " + p.Message)
	}
	if _, violated, _ := strings.Cut(r.Message, ": "); violated == p.Message && p.Kind != engine.Sometimes && p.Kind != engine.Reachable &&
		(r.Class == engine.Assertion || r.Class == engine.Liveness) {
		sum.Failed++
	}
	s.properties[key] = sum
}

// Summary returns the contents of summary.json. judged must have been given the same results.
func (s *Collector) Summary(judged *report.Summary) *Summary {
	out := &Summary{
		Version: Version, Label: judged.Label, Status: judged.Status(), Seeds: len(s.gains), Passed: s.passed,
		VirtualSeconds: judged.Seconds(), Unsupported: s.unsupported, Warnings: append([]string{}, judged.Notices()...),
		Failures: []Failure{}, Cases: []Case{}, Properties: []Property{}, Faults: []Fault{}, Leaks: judged.Leaks(),
		Symptoms: judged.Symptoms(),
	}
	for _, c := range judged.Cases {
		out.Cases = append(out.Cases, Case{Name: c.Name, Status: c.Status, Text: c.Text})
	}
	var causes [][]uint64
	for _, f := range judged.Failures() {
		r := f.First
		out.Failures = append(out.Failures, Failure{
			Verdict: r.Verdict, Class: r.Class, Node: r.Node, Message: r.Message, Where: r.Where,
			Seed: r.Seed, Command: judged.Commands.Replay(r),
			Count: len(f.Seeds), Rate: float64(len(f.Seeds)) / float64(out.Seeds), Seeds: seeds.Ranges(f.Seeds),
			Variants: f.Variants(),
		})
		causes = append(causes, f.Seeds)
	}
	for _, property := range judged.PropertyStatuses() {
		p := s.properties[[2]string{property.Message, string(property.Kind)}]
		p.Kind, p.Message, p.Where, p.Shortfall, p.Excuse = property.Kind, property.Message, property.Where, property.Shortfall, property.Excuse
		out.Properties = append(out.Properties, p)
	}
	out.Faults = slices.AppendSeq(out.Faults, maps.Values(s.faults))
	for _, kind := range judged.Unfired() {
		out.Faults = append(out.Faults, Fault{Kind: kind})
	}
	slices.SortFunc(out.Faults, func(a, b Fault) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Kind, b.Kind)) })
	out.Utilization = s.utilization(causes, s.passed)
	return out
}

// Save writes the Summary to a file.
func (s *Summary) Save(path string) error {
	content, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(content, '\n'), 0o666)
}
