// Package doctor tells what keeps a test's programs from the simulator, and how their guests differ from what is shipped.
package doctor

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/overlays/compat"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// findings is what --json prints.
type findings struct {
	Version  int                         `json:"version"`
	Binaries map[string]compat.Diagnosis `json:"binaries"`
}

// Command returns the doctor command of a test.
func Command(m *manifest.Manifest) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "List what keeps the programs of " + m.Label + " from the simulator",
		Example: "  " + m.Commands.Line(manifest.Doctor, "--json"),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if m.Reports == nil {
				return status.Badf("%s has %s, so every package is compiled from its wasip1 files, "+
					"and the compiler reports what is wrong with them", m.Label, m.Hints.NoCompat)
			}
			if len(m.Reports) == 0 {
				return status.Badf("%s has only images, and the doctor examines Go programs", m.Label)
			}
			found, err := examine(m.Reports)
			if err != nil {
				return err
			}
			if asJSON {
				err = json.NewEncoder(cmd.OutOrStdout()).Encode(found)
			} else {
				_, err = io.WriteString(cmd.OutOrStdout(), found.text(m.Hints.Advice()))
			}
			for _, diagnosis := range found.Binaries {
				if err == nil && len(diagnosis.Blockers) > 0 {
					err = status.NoAnswer
				}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func examine(files map[string][]string) (findings, error) {
	found := findings{compat.ReportVersion, map[string]compat.Diagnosis{}}
	for name, paths := range files {
		reports := make([]compat.Report, max(1, len(paths)))
		for i, path := range paths {
			var err error
			if reports[i], err = compat.ReadReport(path); err != nil {
				return found, err
			}
		}
		found.Binaries[name] = compat.Diagnose(reports[0], reports[1:])
	}
	return found, nil
}

func (f findings) text(advice compat.Advice) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(f.Binaries)) {
		part := name + "\n"
		for line := range strings.Lines(f.Binaries[name].Text(advice)) {
			part += strings.TrimRight("  "+text.Line(strings.TrimSuffix(line, "\n")), " ") + "\n"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "\n")
}
