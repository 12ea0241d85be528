package report

import (
	"fmt"
	"slices"
	"strings"
)

// This file lays out the causes of a failed test so that all of them fit on the first screen of its log.

const (
	// screenLines is how many lines the causes share.
	screenLines = 41
	// maxExcerpt bounds the excerpt of a passage, since the whole of it follows.
	maxExcerpt = 20
)

// A cause is one reason why a test did not pass.
type cause struct {
	// title is its first line, and name is what the heading over the rest of its story calls it.
	title, name string
	// whole is its report after the title, for when there is room.
	whole string
	// passages are the same report, in parts that can be shortened.
	passages []*passage
}

// A passage is a paragraph of a cause's report.
type passage struct {
	lines []string
	// excerpt returns fewer lines that stand for them all. It is nil if none may be left out.
	excerpt func(n int) []string
	// heading, if any, goes above the lines when they are repeated in full.
	heading string
	// Passages of a lower rank get their lines first.
	rank int
	// shown is how many lines the first screen has.
	shown int
}

// The ranks of passages. What became of a failure's values needs several lines to say anything. The faults of a shrunk run say more than the last events, which are seldom the cause.
const (
	rankValues = -3
	rankShrunk = iota - 1
	rankEvidence
	rankEvents
	rankNote
)

func splitLines(paragraph string) []string {
	if paragraph == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(paragraph, "\n"), "\n")
}

// withoutBlanks returns the lines that a crowded screen shows.
func withoutBlanks(lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return line == "" })
}

// isCut reports whether the first screen lacks some of the passage.
func (p *passage) isCut() bool { return p.shown < len(withoutBlanks(p.lines)) }

// fixed returns a passage that is always shown whole.
func fixed(paragraph string) *passage { return &passage{lines: splitLines(paragraph)} }

// opening returns a passage whose excerpt is its first lines.
func opening(rank int, paragraph string) *passage {
	lines := splitLines(paragraph)
	return &passage{lines: lines, rank: rank, excerpt: func(n int) []string { return firstLines(lines, n) }}
}

// firstLines returns the first n lines that are not blank, and marks the last if more follow.
func firstLines(lines []string, n int) []string {
	if lines = withoutBlanks(lines); n >= len(lines) {
		return lines
	}
	return append(lines[:n-1], lines[n-1]+" ...")
}

// layOut returns the causes within room lines, and then whatever it had to leave out of them. A cause never loses its
// headline or its commands, so very many can overflow.
func layOut(causes []*cause, room int) (screen, rest string) {
	var roomy, tight, more []string
	for _, c := range causes {
		roomy = append(roomy, c.title+"\n"+c.whole)
	}
	if all := strings.Join(roomy, "\n"); strings.Count(all, "\n") <= room {
		return all, ""
	}
	share(causes, room)
	for _, c := range causes {
		shown, left := c.tight()
		if tight = append(tight, shown); left != "" {
			more = append(more, fmt.Sprintf("\nMore on %s:\n%s", c.name, left))
		}
	}
	return strings.Join(tight, "\n"), strings.Join(more, "")
}

// share decides how many lines of each passage are shown. The causes take one line each in turn.
func share(causes []*cause, room int) {
	room -= 2*len(causes) - 1 // Titles, and blank lines between causes.
	for _, c := range causes {
		for _, p := range c.passages {
			if p.excerpt == nil {
				p.shown = len(p.lines)
				room -= p.shown
			}
		}
	}
	for grew := true; grew; {
		grew = false
		for _, c := range causes {
			if p := c.neediest(); p != nil && room > 0 {
				p.shown++
				room--
				grew = true
			}
		}
	}
}

// neediest returns the passage that should get the next line, or nil if all are whole. A rank is worth two lines.
// Nothing comes before the first fault of a shrunk run.
func (c *cause) neediest() (best *passage) {
	for _, p := range c.passages {
		if p.isCut() && p.rank == rankShrunk && p.shown == 0 {
			return p
		}
		if p.isCut() && (best == nil || p.shown+2*p.rank < best.shown+2*best.rank) {
			best = p
		}
	}
	return best
}

// tight returns the cause with no blank lines, and the passages that it has shortened.
func (c *cause) tight() (shown, left string) {
	var b strings.Builder
	b.WriteString(c.title + "\n")
	for _, p := range c.passages {
		lines, indent := p.lines, "    "
		switch {
		case p.excerpt == nil:
			indent = "  "
		case p.isCut():
			left += Paragraphs(p.heading + strings.Join(p.lines, "\n"))
			if lines = nil; p.shown > 0 {
				lines = p.excerpt(min(p.shown, maxExcerpt))
			}
		}
		for _, line := range withoutBlanks(lines) {
			b.WriteString(strings.TrimRight(indent+line, " ") + "\n")
		}
	}
	return b.String(), left
}
