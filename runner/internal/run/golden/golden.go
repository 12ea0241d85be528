// Package golden compares what a run wrote with files that are checked in.
//
// Seeds only capture their outputs, so editing a golden file runs none of them again.
package golden

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"slices"
	"unicode/utf8"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Files are the golden files of a test.
type Files struct {
	commands manifest.Commands
	hints    manifest.Hints
	outputs  map[string]plan.Output
	// contents lacks the files that the config names but the manifest does not.
	contents map[string][]byte
}

// Load reads the files that the plan names.
func Load(m *manifest.Manifest, p *plan.Plan) (*Files, error) {
	f := &Files{m.Commands, m.Hints, p.Golden, map[string][]byte{}}
	for _, name := range slices.Sorted(maps.Keys(m.Golden)) {
		if _, ok := p.Golden[name]; !ok {
			return nil, status.Badf("%s has the golden file %s, but its config's golden does not say what to compare it with",
				m.Label, text.Quote(name))
		}
		var err error
		if f.contents[name], err = os.ReadFile(m.Golden[name]); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// Judge turns a run that passed into a failure if one of its outputs differs.
func (f *Files) Judge(r *engine.Result) {
	for _, name := range slices.Sorted(maps.Keys(f.outputs)) {
		want, exists := f.contents[name]
		if r.Verdict != engine.Pass || exists && Same(want, r.Outputs[name]) {
			continue
		}
		r.Verdict, r.Class, r.Node = engine.Fail, engine.Assertion, f.outputs[name].Node
		if exists {
			r.Message, r.Explanation = fmt.Sprintf("%s differs from %s", f.outputs[name].Path, name), diff(name, want, r.Outputs[name])
		} else {
			r.Message = fmt.Sprintf("%s is not in %s", name, f.hints.GoldenFiles)
		}
		if update := f.commands.Line(manifest.Update, "--seed", fmt.Sprint(r.Seed)); update != "" {
			r.Explanation += "To accept this output: " + update + "\n"
		}
	}
}

func isText(b []byte) bool { return utf8.Valid(b) && !bytes.Contains(b, []byte{0}) }

// Same reports whether a golden file matches an output. It ignores what an editor or a checkout adds to a text file: a
// byte order mark, and CRLF line ends.
func Same(want, got []byte) bool {
	return bytes.Equal(want, got) || isText(want) && bytes.Equal(asWritten(want, got), got)
}

// asWritten returns a golden file without the byte order mark and CRLFs that an editor or a checkout added. It keeps
// them if the output has them too.
func asWritten(want, got []byte) []byte {
	if bom := []byte("\uFEFF"); !bytes.HasPrefix(got, bom) {
		want = bytes.TrimPrefix(want, bom)
	}
	if crlf := []byte("\r\n"); !bytes.Contains(got, crlf) {
		want = bytes.ReplaceAll(want, crlf, []byte("\n"))
	}
	return want
}
