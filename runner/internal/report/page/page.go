// Package page writes report.html: one file that needs no network. The files in assets draw it from JSON, and only
// ever insert text as text.
package page

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/report/likelihood"
	"github.com/seedfall/seedfall/runner/internal/report/summaryfile"
	"github.com/seedfall/seedfall/runner/internal/run/story"
)

//go:embed assets
var assets embed.FS

// Page is what a report shows.
type Page struct {
	Label string `json:"label"`
	// Summary is nil on the page of one run.
	Summary *summaryfile.Summary `json:"summary"`
	// Runs are those of the Summary's first failures, in order.
	Runs []*Run `json:"runs"`
}

// Run is one run in full.
type Run struct {
	// Seed is text, since JavaScript would round it.
	Seed        string            `json:"seed"`
	Verdict     engine.Verdict    `json:"verdict"`
	Class       engine.Class      `json:"class"`
	Node        string            `json:"node"`
	Message     string            `json:"message"`
	Where       string            `json:"where"`
	Explanation string            `json:"explanation"`
	Stack       string            `json:"stack"`
	Evidence    *engine.Evidence  `json:"evidence"`
	Command     string            `json:"command"`
	Debug       *timedCommand     `json:"debug"`
	Cause       *likelihood.Chart `json:"cause"`
	Faults      int               `json:"faults"`
	// Story is what became of the values of its failure, with a title on its first line.
	Story string `json:"story"`
	// Shrunk is the same failure with fewer faults.
	Shrunk *Run `json:"shrunk"`
	// NotShrunk says why a sweep's failure has no Shrunk, and ShrinkCommand shrinks it, if that would help.
	NotShrunk     string `json:"not_shrunk"`
	ShrinkCommand string `json:"shrink_command"`

	timeline *timeline
}

// NewRun is the run that gave r. If recorded is nil, its timeline has only the tail that r keeps.
func NewRun(from Source, p *plan.Plan, r *engine.Result, recorded *Recorder) *Run {
	var told *story.Story
	if recorded != nil {
		told = recorded.Story(r)
	}
	return &Run{
		Story: report.StoryText(told),
		Seed:  strconv.FormatUint(r.Seed, 10), Verdict: r.Verdict, Class: r.Class, Node: r.Node, Message: r.Message,
		Where: r.Where, Explanation: r.Explanation, Stack: r.Stack, Evidence: r.Evidence, Faults: len(r.Faults),
		Command: from.replay(r), Debug: from.debug(r), timeline: newTimeline(p, r, recorded),
	}
}

// OfRun returns the page of a single run. schedule is the file that the run followed, or "" if it came from a seed.
func OfRun(m *manifest.Manifest, p *plan.Plan, r *engine.Result, recorded *Recorder, schedule string) *Page {
	return &Page{Label: m.Label, Runs: []*Run{NewRun(Source{m.Commands, schedule}, p, r, recorded)}}
}

// Save writes the page to a file.
func (p *Page) Save(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(p.write(file), file.Close())
}

func (p *Page) write(w io.Writer) error {
	var frame, style, script string
	for pattern, into := range map[string]*string{"assets/*.html": &frame, "assets/*.css": &style, "assets/*.js": &script} {
		var err error
		if *into, err = join(pattern); err != nil {
			return err
		}
	}
	// A second line of defence: even if a guest's text were taken for markup, this policy would let it neither run nor
	// fetch.
	policy := fmt.Sprintf("default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; style-src %s; script-src %s",
		source(style), source(script))
	fill := strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{script}}", script)
	head, tail, _ := strings.Cut(frame, "{{data}}")

	out := bufio.NewWriter(w) // It keeps the first error for Flush.
	_, _ = fill.WriteString(out, head)
	if err := writeData(out, "report", p); err != nil {
		return err
	}
	// Each timeline gets its own element, so that the browser parses only those that are opened.
	for i, run := range p.Runs {
		for id := fmt.Sprint("timeline-", i); run != nil; run, id = run.Shrunk, id+"-shrunk" {
			if err := writeData(out, id, run.timeline); err != nil {
				return err
			}
		}
	}
	_, _ = fill.WriteString(out, tail)
	return out.Flush()
}

// writeData relies on encoding/json to escape "<", so that nothing can end the element.
func writeData[T any](out *bufio.Writer, id string, value T) error {
	_, _ = out.WriteString(`<script type="application/json" id="` + id + `">`)
	err := json.NewEncoder(out).Encode(value)
	_, _ = out.WriteString("</script>\n")
	return err
}

// join reads the assets that match, in order of name. It undoes a checkout's CRLF, as a browser would before hashing.
func join(pattern string) (string, error) {
	names, err := fs.Glob(assets, pattern)
	if err != nil {
		return "", err
	}
	parts := make([]string, len(names))
	for i, name := range names {
		content, err := assets.ReadFile(name)
		if err != nil {
			return "", err
		}
		parts[i] = strings.ReplaceAll(string(content), "\r\n", "\n")
	}
	return strings.Join(parts, "\n"), nil
}

// source returns the hash by which a content security policy allows an inline script or style.
func source(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
