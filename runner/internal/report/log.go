package report

import (
	"fmt"
	"strings"

	"github.com/seedfall/seedfall/runner/internal/input/seeds"
	"github.com/seedfall/seedfall/runner/internal/run/failure"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Text reports the sweep, as the test's log. If it did not pass, its causes come first, and share one screen.
func (s *Summary) Text() string {
	failures, causes, passed := s.Failures(), s.caseCauses(), s.passedCases()
	end := s.goTests.String() + s.footer()
	if s.Status() == status.Pass {
		return sections(passed, s.passedSeeds()) + end
	}
	if len(failures) == 0 {
		screen, rest := layOut(causes, screenLines)
		return sections(screen, s.passedSeeds()+end+rest, passed)
	}
	head := fmt.Sprintf("%s  %d of %s, %s", upperVerdict(failures[0].First.Verdict), s.failed,
		text.Count(s.failed+len(s.passed), "seed"), text.Count(len(failures), "distinct failure"))
	if len(failures) == 1 {
		only := s.causeOf(failures[0], head+" ("+failures[0].seedList()+")", "this failure")
		screen, rest := layOut(append([]*cause{only}, causes...), screenLines)
		return sections(screen+rest+end, passed)
	}
	var numbered []*cause
	for i, f := range s.Detailed() {
		numbered = append(numbered, s.causeOf(f, f.title(i), fmt.Sprint("failure ", i+1)))
	}
	screen, rest := layOut(append(numbered, causes...), screenLines-2)
	return sections(head+"\n", screen+s.headlines(failures)+rest+end, passed)
}

// sections puts a blank line between the parts that are not empty.
func sections(parts ...string) (all string) {
	for _, part := range parts {
		if all != "" && part != "" {
			all += "\n"
		}
		all += part
	}
	return all
}

// passedSeeds reports a sweep in which no seed failed.
func (s *Summary) passedSeeds() string {
	if unmet := s.Unmet(); len(unmet) > 0 {
		return fmt.Sprintf("FAIL  %s passed, but %d of the properties never ran or never held\n",
			text.Count(len(s.passed), "seed"), len(unmet)) + Paragraphs(s.fired.String())
	}
	return fmt.Sprintf("PASS  %s, %s of virtual time\n", text.Count(len(s.passed), "seed"), formatSeconds(s.Seconds())) +
		Paragraphs(s.fired.String(), unsupportedCalls(s.unsupported))
}

func (s *Summary) causeOf(f *Failure, title, name string) *cause {
	passages := append(storyPassages(f.First, f.Story), opening(rankNote, f.otherMessages()), fixed(s.Commands.Replay(f.First)))
	return &cause{
		title: title, name: name,
		whole:    s.describe(f) + Paragraphs(f.Shrunk.paragraph(f.First)),
		passages: append(passages, f.Shrunk.passages(f.First)...),
	}
}

// headlines reports the failures that get no story.
func (s *Summary) headlines(failures []*Failure) string {
	var b strings.Builder
	for i := maxStories; i < min(len(failures), maxStories+maxHeadlines); i++ {
		f := failures[i]
		b.WriteString("\n" + f.title(i) + Paragraphs(Headline(f.First)+"\n"+s.Commands.Replay(f.First)))
	}
	if rest := len(failures) - maxStories - maxHeadlines; rest > 0 {
		fmt.Fprintf(&b, "\nand %s\n", text.Count(rest, "more distinct failure"))
	}
	return b.String()
}

// describe returns the full report of one failure's first seed.
func (s *Summary) describe(f *Failure) string {
	return Paragraphs(append(storyParagraphs(f.First, f.Story), f.otherMessages(), s.Commands.Replay(f.First))...)
}

// title is the first line of the failure at an index of Failures.
func (f *Failure) title(index int) string {
	return fmt.Sprintf("%d. %s  %s (%s)", index+1, upperVerdict(f.First.Verdict), text.Count(len(f.Seeds), "seed"), f.seedList())
}

func (f *Failure) otherMessages() string {
	return Variants(f.Variants(), func(v failure.Variant) string {
		if v.Count == 1 {
			return fmt.Sprintf("seed %d", v.Seed)
		}
		return fmt.Sprintf("seed %d and %d more", v.Seed, v.Count-1)
	})
}

func (f *Failure) seedList() string {
	if len(f.Seeds) == 1 {
		return fmt.Sprintf("seed %d", f.Seeds[0])
	}
	const shown = 8
	ranges := seeds.Ranges(f.Seeds)
	if len(ranges) > shown {
		ranges = append(ranges[:shown], "...")
	}
	return "seeds " + strings.Join(ranges, ", ")
}
