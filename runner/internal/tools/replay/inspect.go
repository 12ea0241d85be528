package replay

import (
	"encoding/json"
	"io"
	"math"
	"time"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/export"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// inspectRequest returns what --at and --export ask of the job, or nil if neither is given.
func (o *options) inspectRequest(m *manifest.Manifest) (*pool.Inspect, error) {
	if o.at == "" && o.export == "" {
		return nil, nil
	}
	inspect := &pool.Inspect{At: math.MaxInt64, Nodes: o.nodes}
	if o.at != "" && o.at != "end" {
		at, err := time.ParseDuration(o.at)
		if err != nil || at < 0 {
			return nil, status.Badf("--at: %s is not a time from the start of the run, such as 1.5s, nor \"end\"", text.Quote(o.at))
		}
		if inspect.At = plan.Duration(at); o.saveSchedule != "" || o.diff != "" || o.report != "" {
			return nil, status.Badf("--at %s stops the run, and --save-schedule, --diff and --report need all of it", o.at)
		}
	}
	if o.check {
		return nil, status.Badf("--check cannot be given with --at or --export")
	}
	if o.export != "" {
		inspect.Export = m.UserPath(o.export)
		if err := export.Prepare(inspect.Export); err != nil {
			return nil, status.Badf("--export: %w", err)
		}
	}
	return inspect, nil
}

// printInside prints an engine.Inspection, which is given as JSON.
func (o *options) printInside(encoded []byte, gap string, stdout io.Writer) error {
	if o.json {
		_, err := stdout.Write(append(encoded, '\n'))
		return err
	}
	var inside engine.Inspection
	if err := json.Unmarshal(encoded, &inside); err != nil {
		return err
	}
	_, err := io.WriteString(stdout, gap+report.Inside(&inside))
	return err
}
