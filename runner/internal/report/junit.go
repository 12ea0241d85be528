package report

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/text"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	seed    uint64
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *struct{}     `xml:"skipped"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// JUnit reports the sweep as one case for each seed. The verdict fail is a failure, and the others but pass are
// errors. Only the first seed of each distinct failure has its story.
func (s *Summary) JUnit() ([]byte, error) {
	suite := junitSuite{Name: text.Line(s.Label)}
	newCase := func(seed uint64) junitCase {
		return junitCase{seed: seed, Name: fmt.Sprintf("seed %d", seed), Class: suite.Name}
	}
	for _, seed := range s.passed {
		suite.Cases = append(suite.Cases, newCase(seed))
	}
	for _, f := range s.Failures() {
		r := f.First
		for _, seed := range f.Seeds {
			problem := &junitProblem{Message: Headline(r), Type: text.Line(cmp.Or(string(r.Class), string(r.Verdict)))}
			if seed == r.Seed {
				problem.Text = s.describe(f)
			} else {
				problem.Message = fmt.Sprintf("like seed %d: %s", r.Seed, problem.Message)
				problem.Text = s.Commands.Replay(&engine.Result{Seed: seed, Verdict: r.Verdict, TestFilter: r.TestFilter})
			}
			c := newCase(seed)
			if r.Verdict == engine.Fail {
				c.Failure = problem
				suite.Failures++
			} else {
				c.Error = problem
				suite.Errors++
			}
			suite.Cases = append(suite.Cases, c)
		}
	}
	slices.SortFunc(suite.Cases, func(a, b junitCase) int { return cmp.Compare(a.seed, b.seed) })
	if unmet := s.unmetText(); unmet != "" {
		problem := &junitProblem{Message: "properties never ran or never held", Type: string(engine.Assertion), Text: unmet}
		suite.Cases = append(suite.Cases, junitCase{Name: "properties", Class: suite.Name, Failure: problem})
		suite.Failures++
	}
	s.addCases(&suite)
	s.goTests.addCases(&suite)
	suite.Tests = len(suite.Cases)
	body, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	return slices.Concat([]byte(xml.Header), body, []byte("\n")), err
}
