package sweep

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/tools/pin"
)

// judgePins reads the outcome of each pin, and saves the schedule of each that failed among the outputs.
func judgePins(m *manifest.Manifest, out *Outputs) (cases []report.Case, err error) {
	for i, name := range slices.Sorted(maps.Keys(m.PinResults)) {
		outcome, err := pin.ReadOutcome(m.PinResults[name])
		if err != nil {
			return nil, err
		}
		command := ""
		if outcome.Run != nil && out.Dir != "" {
			file := fmt.Sprintf("pin-%d.json", i+1)
			if err := errors.Join(os.MkdirAll(out.Dir, 0o777), schedule.Of(outcome.Run, schedule.Digests{}).Write(filepath.Join(out.Dir, file))); err != nil {
				return nil, err
			}
			command = out.source(m, file).Line(outcome.Run, manifest.Replay)
		}
		cases = append(cases, report.Case{
			Name: "pin " + name, Status: outcome.Status(), Text: outcome.Text(name, command), Run: outcome.Run, Command: command, Story: outcome.Story,
		})
	}
	return cases, nil
}
