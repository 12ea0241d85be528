package sweep

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"runtime"
	"time"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/report/lcov"
	"github.com/seedfall/seedfall/runner/internal/report/page"
	"github.com/seedfall/seedfall/runner/internal/report/summaryfile"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Outputs says which files Judge writes. It skips those whose path is empty.
type Outputs struct {
	// Dir gets the reports, and the traces and schedules of failures.
	Dir string
	// UserDir is where the user will find what was written to Dir, with forward slashes. Commands name it.
	UserDir string
	// JUnit is a file for JUnit XML, and Coverage one for lcov data.
	JUnit, Coverage string
	// Timeout, unless it is 0, is the wall-clock time after which the test will be killed.
	Timeout time.Duration
}

// rerunTime bounds running failed seeds again. It is half of the timeout, so that a failure never turns into a
// timed-out test.
func (o *Outputs) rerunTime() time.Duration { return cmp.Or(o.Timeout/2, pool.DefaultWatchdog) }

// source spells the commands for a schedule in Dir.
func (o *Outputs) source(m *manifest.Manifest, name string) page.Source {
	return page.Source{Commands: m.Commands, Schedule: path.Join(o.UserDir, name)}
}

// Judge reads the manifest's stored results, prints the test's report and writes its outputs. The error carries the
// test's exit status.
func Judge(ctx context.Context, m *manifest.Manifest, out Outputs, stdout, stderr io.Writer) error {
	whole := ctx
	ctx, cancel := context.WithTimeout(ctx, out.rerunTime())
	defer cancel()
	if len(m.Results) == 0 {
		return status.Badf("%s has no seeds", m.Label)
	}
	summary, goldens, err := Expect(m)
	if err != nil {
		return err
	}
	var collector summaryfile.Collector
	var seeds []uint64
	filtered := true
	reached := engine.Coverage{}
	for _, path := range m.Results {
		err := readResults(path, func(result *engine.Result) {
			goldens.Judge(result)
			summary.Add(result)
			collector.Add(result)
			reached.Merge(result.Coverage)
			seeds, filtered = append(seeds, result.Seed), filtered && result.TestFilter == m.TestFilter
		})
		if err != nil {
			return err
		}
	}
	if out.Coverage != "" {
		if err := lcov.Write(out.Coverage, m, reached); err != nil {
			return err
		}
	}
	if m.TestFilter == "" {
		summary.Cases, err = judgePins(m, &out)
	} else if !filtered {
		// The stored results are of runs without the filter, so the seeds must run again.
		collector = summaryfile.Collector{}
		summary, err = Run(whole, m, Options{Seeds: seeds, Jobs: runtime.GOMAXPROCS(0), Collector: &collector}, stderr)
	}
	if err != nil {
		return err
	}
	if out.JUnit != "" {
		junit, err := summary.JUnit()
		if err == nil {
			err = os.WriteFile(out.JUnit, junit, 0o666)
		}
		if err != nil {
			return err
		}
	}
	// The log shows the failures shrunk, so it comes last. The warnings wait for it, since its first screen is for causes.
	var warnings bytes.Buffer
	if m.Test != nil && m.TestFilter != "" && !summary.HasGoTests() {
		report.Warn(&warnings, "no Go test ran, as none matches "+text.Quote(m.TestFilter))
	}
	if out.Dir != "" {
		out.write(ctx, m, summary, &collector, &warnings)
	}
	if _, err := io.WriteString(stdout, summary.Text()); err != nil {
		return err
	}
	_, _ = warnings.WriteTo(stderr) // There is nowhere else to complain.
	return summary.Status().Err()
}

// write runs the failures again, shrinks them, and fills Dir. Trouble with that is only a warning, since it does not
// change the verdict.
func (o *Outputs) write(ctx context.Context, m *manifest.Manifest, summary *report.Summary, collector *summaryfile.Collector, stderr io.Writer) {
	traces := map[uint64]*page.Recorder{}
	incomplete := writeFailures(ctx, o.Dir, m, summary.Detailed(), traces)
	shrunk, err := shrinkFailures(ctx, o, m, summary.Detailed(), stderr)
	if err != nil {
		report.Warn(stderr, "the failures were not shrunk: "+err.Error())
	}
	if err := errors.Join(incomplete, writeReports(o.Dir, m, summary, collector, traces, shrunkRuns{shrunk, err})); err != nil {
		report.Warn(stderr, "the test's outputs are incomplete: "+err.Error())
	}
}

// readResults visits the results in a file, which must hold at least one.
func readResults(path string, visit func(*engine.Result)) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	for decoder, more := json.NewDecoder(bytes.NewReader(content)), true; more; more = decoder.More() {
		var result engine.Result
		if err := decoder.Decode(&result); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if result.Version != engine.ResultVersion || result.Verdict == "" {
			return fmt.Errorf("%s is not a result of version %d", path, engine.ResultVersion)
		}
		visit(&result)
	}
	return nil
}
