//go:build integration

package integration

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// block is a fenced block of a page of the manual.
type block struct{ language, text string }

var (
	fence    = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	fileName = regexp.MustCompile(`^(?:#|//) (\S+\.\w+)\n`)
)

// blocksOf returns the blocks of a page, or of one section if the page is followed by the anchor of a second-level heading.
func blocksOf(t *testing.T, link string) (blocks []block) {
	page, anchor, _ := strings.Cut(link, "#")
	text := module(checkout).read(t, page)
	if anchor != "" {
		sections := strings.Split(text, "\n## ")
		i := slices.IndexFunc(sections, func(section string) bool {
			title, _, _ := strings.Cut(section, "\n")
			return strings.EqualFold(strings.ReplaceAll(title, " ", "-"), anchor)
		})
		if i < 0 {
			t.Fatalf("%s has no section %s", page, anchor)
		}
		text = sections[i]
	}
	for _, match := range fence.FindAllStringSubmatch(text, -1) {
		blocks = append(blocks, block{match[1], match[2]})
	}
	return blocks
}

// wantShown checks each line of a page's sample output. "..." stands for lines, or a part of one, that it leaves out.
func wantShown(t *testing.T, printed string, sample block) {
	t.Helper()
	for line := range strings.Lines(sample.text) {
		line = strings.TrimSpace(line)
		if !regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*")).MatchString(printed) {
			t.Fatalf("%q is not in:\n%s", line, printed)
		}
	}
}

// testTutorial does as the page says: it writes each file, applies each diff and types each command. A command must print
// the block that follows it, or succeed if none does.
func testTutorial(t *testing.T, m module) {
	blocks := blocksOf(t, "docs/start.md#tutorial")
	commands := 0
	for i, b := range blocks {
		switch name := fileName.FindStringSubmatch(b.text); {
		case name != nil:
			m.write(t, name[1], b.text)
		case b.language == "diff":
			m.write(t, "fix.diff", b.text)
			run(t, string(m), 0, "git", "apply", "fix.diff")
		case b.language == "sh":
			commands++
			printed, err := m.shell(b.text)
			if i+1 < len(blocks) && blocks[i+1].language == "" {
				wantShown(t, printed, blocks[i+1])
			} else if err != nil {
				t.Fatalf("%s%v\n%s", b.text, err, printed)
			}
		}
	}
	if commands < 5 {
		t.Errorf("the tutorial has only %d commands", commands)
	}
}

// testReadme runs the README's example, and checks its sample of a failure. Its two commands are what runs this test.
func testReadme(t *testing.T, m module) {
	failure := m.test(t, testFailed, "//svc:nosync_test").String()
	for _, b := range blocksOf(t, "README.md") {
		if name := fileName.FindStringSubmatch(b.text); name != nil && strings.HasPrefix(name[1], "svc/") {
			m.write(t, "readme/"+name[1], b.text)
		} else if b.language == "" {
			wantShown(t, failure, b)
		}
	}
	m.test(t, success, seedsFlag+"1-20", "//readme/svc:seedfall_test")
}

// wantFailureShown checks the first sample of a failing log in a page or a section.
func wantFailureShown(t *testing.T, printed, link string) {
	t.Helper()
	blocks := blocksOf(t, link)
	i := slices.IndexFunc(blocks, func(b block) bool { return strings.HasPrefix(b.text, "FAIL  ") })
	if i < 0 {
		t.Fatalf("%s has no sample of a failure", link)
	}
	wantShown(t, printed, blocks[i])
}
