package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// goTests sums up, by name, the tests of a workload that is a Go test binary.
type goTests map[string]*goTest

type goTest struct {
	ran, skipped int
	// failed has the seeds in which it did not pass. first is the one to show: the lowest in which the test itself
	// failed, or else just the lowest.
	failed []uint64
	first  goFailure
}

type goFailure struct {
	engine.GoTest
	seed uint64
	// bug is whether the run's verdict was fail, and the test was not merely unsupported.
	bug     bool
	command string
}

func (g *goTests) add(commands manifest.Commands, r *engine.Result) {
	for _, t := range r.Tests {
		if *g == nil {
			*g = goTests{}
		}
		sum := (*g)[t.Name]
		if sum == nil {
			sum = &goTest{}
			(*g)[t.Name] = sum
		}
		sum.ran++
		switch {
		case t.Status == engine.GoTestSkip:
			sum.skipped++
		case t.Status != engine.GoTestPass && r.Verdict != engine.Pass:
			// A test that another's panic cut short is not known to be wrong.
			f := goFailure{t, r.Seed, t.Status == engine.GoTestFail && r.Verdict == engine.Fail, commands.Replay(r)}
			if sum.failed == nil || f.bug && !sum.first.bug || f.bug == sum.first.bug && f.seed < sum.first.seed {
				sum.first = f
			}
			sum.failed = append(sum.failed, r.Seed)
		}
	}
}

func (t *goTest) String() string {
	slices.Sort(t.failed)
	return fmt.Sprintf("%s in %d of %s (%s)", text.Line(string(t.first.Status)), len(t.failed), text.Count(t.ran, "seed"),
		(&Failure{Seeds: t.failed}).seedList())
}

// String counts the tests, and lists those that did not always pass.
func (g goTests) String() string {
	const most = 20
	if len(g) == 0 {
		return ""
	}
	var lines []string
	skipped := 0
	for _, name := range slices.Sorted(maps.Keys(g)) {
		switch t := g[name]; {
		case t.failed != nil:
			lines = append(lines, "  "+text.Line(text.Clip(name, maxLine))+": "+t.String())
		case t.skipped == t.ran:
			skipped++
		}
	}
	head := fmt.Sprintf("Go tests: %d passed, %d skipped, %d did not pass", len(g)-len(lines)-skipped, skipped, len(lines))
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("  and %d more", len(lines)-most))
	}
	return Paragraphs(strings.Join(append([]string{head}, lines...), "\n"))
}

// addCases adds a case for each test.
func (g goTests) addCases(suite *junitSuite) {
	for _, name := range slices.Sorted(maps.Keys(g)) {
		t, c := g[name], junitCase{Name: text.Line(name), Class: suite.Name}
		if t.failed != nil {
			output := explanation(&engine.Result{Explanation: t.first.Output})
			problem := &junitProblem{Message: t.String(), Type: text.Line(string(t.first.Status)), Text: output + "\n" + t.first.command}
			if t.first.bug {
				c.Failure = problem
				suite.Failures++
			} else {
				c.Error = problem
				suite.Errors++
			}
		} else if t.skipped == t.ran {
			c.Skipped = &struct{}{}
		}
		suite.Cases = append(suite.Cases, c)
	}
}
