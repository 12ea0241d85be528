package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/run/failure"
	"github.com/seedfall/seedfall/runner/internal/run/story"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// How many distinct failures get a story, and how many more get a line.
const (
	maxStories   = 5
	maxHeadlines = 15
)

// maxWhole is how many distinct failures keep their full result, which bounds memory. They are the first in the order
// of byFirstSeed.
const maxWhole = 200

// Summary judges a sweep. It keeps one result for each distinct failure, and only the seeds of the rest. What it
// says does not depend on the order in which results are added.
type Summary struct {
	// Label, Commands and Hints are those of the test's manifest.
	Label    string
	Commands manifest.Commands
	Hints    manifest.Hints
	// DefaultConfig is whether the test has no config of its own, so that the user chose none of its faults.
	DefaultConfig bool
	// Cases are judged beside the seeds.
	Cases []Case

	// The virtual time of the runs is summed in two parts: a Duration could overflow, and a float depends on the order.
	wholeSeconds int64
	fractions    plan.Duration

	passed []uint64
	// failed counts the other seeds. One may be in several failures.
	failed      int
	failures    map[failure.Key]*Failure
	whole       []*Failure
	fired       faultCounts
	unsupported map[string]int
	goTests     goTests
	leaks       leaks
	// unmatched counts the seeds that passed with each of engine.Result.Unmatched.
	unmatched map[string]int
	symptoms  map[symptomKey]*Symptom
	guestReports
}

// Failure groups the seeds that did not pass for the same cause.
type Failure struct {
	Seeds []uint64
	// First is the result of the lowest seed. Past maxWhole failures, it has only what a headline and a command need.
	First *engine.Result
	// Shrunk is First with fewer faults, if the caller has shrunk it.
	Shrunk *Shrunk
	// Story is that of First, if the caller has run it again and there is one.
	Story    *story.Story
	brief    bool
	variants failure.Variants
}

// Variants lists the messages that differ from that of First in more than numbers.
func (f *Failure) Variants() []failure.Variant { return f.variants.Besides(f.First) }

// Add takes in the result of one seed.
func (s *Summary) Add(r *engine.Result) {
	if s.failures == nil {
		s.failures, s.unsupported, s.unmatched = map[failure.Key]*Failure{}, map[string]int{}, map[string]int{}
	}
	s.wholeSeconds += int64(r.Time / plan.Second)
	s.fractions += r.Time % plan.Second
	s.fired.add(r.Faults)
	s.goTests.add(s.Commands, r)
	s.count(r)
	s.addLeaks(r)
	s.addSymptoms(r)
	for call, count := range r.Unsupported {
		s.unsupported[call] += count
	}
	if r.Verdict == engine.Pass {
		s.passed = append(s.passed, r.Seed)
		for _, order := range r.Unmatched {
			s.unmatched[order]++
		}
		return
	}
	s.failed++
	for _, one := range failure.Split(r) {
		s.addFailure(one)
	}
}

func (s *Summary) addFailure(r *engine.Result) {
	key := failure.KeyOf(r)
	f := s.failures[key]
	if f == nil {
		f = &Failure{}
		s.failures[key] = f
	}
	f.Seeds = append(f.Seeds, r.Seed)
	f.variants.Add(r)
	if f.First == nil || r.Seed < f.First.Seed {
		s.keep(f, r)
	}
}

// keep makes r the result that represents f. If too many failures then have a full result, it cuts the last one down.
func (s *Summary) keep(f *Failure, r *engine.Result) {
	if f.First == nil || f.brief {
		s.whole = append(s.whole, f)
	}
	if f.First, f.brief = r, false; len(s.whole) <= maxWhole {
		return
	}
	slices.SortFunc(s.whole, byFirstSeed)
	last := s.whole[maxWhole]
	s.whole, r = s.whole[:maxWhole], last.First
	last.brief, last.First = true, &engine.Result{
		Version: r.Version, Seed: r.Seed, Verdict: r.Verdict, Class: r.Class, Node: r.Node, Message: r.Message, Where: r.Where,
		TestFilter: r.TestFilter,
	}
}

func (f *Failure) status() status.Code { return status.OfVerdict(f.First.Verdict) }

func byFirstSeed(a, b *Failure) int {
	return cmp.Or(cmp.Compare(a.status(), b.status()), cmp.Compare(a.First.Seed, b.First.Seed))
}

// Seconds is the virtual time of all runs together.
func (s *Summary) Seconds() float64 { return float64(s.wholeSeconds) + seconds(s.fractions) }

// HasGoTests reports whether any run has started a Go test.
func (s *Summary) HasGoTests() bool { return len(s.goTests) > 0 }

// Failures lists the distinct failures: the program's bugs before runs with no answer, and the most frequent first.
// Those without a whole result come last.
func (s *Summary) Failures() []*Failure {
	for _, f := range s.failures {
		slices.Sort(f.Seeds)
	}
	return slices.SortedFunc(maps.Values(s.failures), func(a, b *Failure) int {
		if a.brief != b.brief {
			return byFirstSeed(a, b)
		}
		return cmp.Or(
			cmp.Compare(a.status(), b.status()),
			cmp.Compare(len(b.Seeds), len(a.Seeds)),
			cmp.Compare(a.First.Seed, b.First.Seed),
		)
	})
}

// Detailed returns the failures that Text reports in full. The others get one line each, or only a count.
func (s *Summary) Detailed() []*Failure {
	failures := s.Failures()
	return failures[:min(len(failures), maxStories)]
}

// Status is the sweep's exit status.
func (s *Summary) Status() status.Code {
	if failures := s.Failures(); len(failures) > 0 {
		return s.withCases(failures[0].status())
	}
	if s.unmetText() != "" {
		return status.Failure
	}
	return s.withCases(status.Pass)
}
