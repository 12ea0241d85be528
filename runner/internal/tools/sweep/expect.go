package sweep

import (
	"github.com/seedfall/seedfall/runner/internal/input/catalog"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/golden"
)

// Expect returns an empty Summary that knows what the sweep is meant to test, and the files that outputs must match.
func Expect(m *manifest.Manifest) (*report.Summary, *golden.Files, error) {
	p, err := manifest.ReadPlan(m.Plan)
	if err != nil {
		return nil, nil, err
	}
	var catalogs []*catalog.Catalog
	for _, binary := range p.Binaries() {
		if path := m.Catalogs[binary]; path != "" {
			c, err := catalog.Read(path)
			if err != nil {
				return nil, nil, err
			}
			c.Binary = binary
			catalogs = append(catalogs, c)
		}
	}
	summary := &report.Summary{Label: m.Label, Commands: m.Commands, Hints: m.Hints, DefaultConfig: m.DefaultConfig}
	summary.Expect(p, catalogs)
	files, err := golden.Load(m, p)
	return summary, files, err
}
