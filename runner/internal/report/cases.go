package report

import (
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/run/story"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Case is a part of a test other than a seed, such as a pin.
type Case struct {
	Name   string
	Status status.Code
	// Text is its report, whose first line sums it up.
	Text string
	// Run is the run that failed, if any, and Command replays it.
	Run     *engine.Result
	Command string
	Story   *story.Story
}

// withCases returns the worst of code and the cases' statuses. A failure is worse than no answer.
func (s *Summary) withCases(code status.Code) status.Code {
	for _, c := range s.Cases {
		if code == status.Pass || c.Status == status.Failure {
			code = c.Status
		}
	}
	return code
}

// passedCases reports the cases that passed.
func (s *Summary) passedCases() string {
	var texts []string
	for _, c := range s.Cases {
		if c.Status == status.Pass {
			texts = append(texts, c.Text)
		}
	}
	return sections(texts...)
}

// caseCauses returns a cause for each of the other cases.
func (s *Summary) caseCauses() (causes []*cause) {
	for _, c := range s.Cases {
		if c.Status == status.Pass {
			continue
		}
		title, whole, _ := strings.Cut(c.Text, "\n")
		passages := []*passage{fixed(strings.TrimSpace(whole))}
		if c.Run != nil {
			passages = append(storyPassages(c.Run, c.Story), fixed(c.Command))
		}
		causes = append(causes, &cause{title: title, name: text.Line(c.Name), whole: whole, passages: passages})
	}
	return causes
}

func (s *Summary) addCases(suite *junitSuite) {
	for _, c := range s.Cases {
		message, _, _ := strings.Cut(c.Text, "\n")
		added, problem := junitCase{Name: text.Line(c.Name), Class: suite.Name}, &junitProblem{Message: message, Type: "pin", Text: c.Text}
		if c.Status == status.Failure {
			added.Failure = problem
			suite.Failures++
		} else if c.Status != status.Pass {
			added.Error = problem
			suite.Errors++
		}
		suite.Cases = append(suite.Cases, added)
	}
}
