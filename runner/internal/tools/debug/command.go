// Package debug is the command that opens a run in the debugger.
package debug

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
	"github.com/seedfall/seedfall/runner/internal/input/seeds"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/run/pool"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/dap"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugger"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/prompt"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
	"github.com/seedfall/seedfall/runner/internal/tools/pin"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
)

type options struct {
	seed, schedule, pin, at, listen string
	eval                            []string
	dap                             bool
}

// Command returns the debug command of a test.
func Command(m *manifest.Manifest) *cobra.Command {
	var o options
	run := m.Commands.Line(manifest.Debug)
	cmd := &cobra.Command{
		Use:         "debug (--seed N | --schedule FILE | --pin FILE)",
		Annotations: map[string]string{cobra.CommandDisplayNameAnnotation: run},
		Long: "Opens a run at its failure, in a debugger that can also go backwards. Type help at its prompt.\n\n" +
			"Exit status: 0 whatever the run's verdict, 2 bad usage or a command of --eval that failed, 3 no answer.",
		Example: strings.Join([]string{
			"  " + run + " --seed 9",
			"  " + run + " --seed 9 --at 1.207s --eval 'node db' --eval goroutines",
			"  " + run + " --schedule faults.json --eval 'trace main.go:40 key, len(value)'",
			"  " + run + " --seed 9 --dap --listen 4711",
		}, "\n"),
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return o.run(cmd.Context(), m, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.seed, "seed", "", "open seed `N`")
	flags.StringVar(&o.schedule, "schedule", "", "open the run in `FILE`: a schedule, or the output of --json")
	flags.StringVar(&o.pin, "pin", "", "open the first variation that fails of the pin in `FILE`")
	flags.StringVar(&o.at, "at", "", "start just before this virtual `TIME`, or wherever else goto can go")
	flags.StringArrayVar(&o.eval, "eval", nil, "run this `COMMAND`, and exit after the last; it may be repeated")
	flags.BoolVar(&o.dap, "dap", false, "speak the Debug Adapter Protocol on stdin and stdout")
	flags.StringVar(&o.listen, "listen", "", "with --dap, serve one editor on this loopback `[ADDRESS:]PORT` instead")
	return cmd
}

func (o *options) validate() error {
	given := 0
	for _, flag := range []string{o.seed, o.schedule, o.pin} {
		given += min(len(flag), 1)
	}
	switch {
	case given != 1:
		return status.Badf("give one of --seed N, --schedule FILE and --pin FILE; --help lists the flags")
	case o.listen != "" && !o.dap:
		return status.Badf("--listen needs --dap")
	case o.dap && len(o.eval) > 0:
		return status.Badf("give --dap or --eval, not both")
	}
	if _, err := prompt.ParseTarget(o.at); err != nil && o.at != "" {
		return status.Badf("--at: %w", err)
	}
	if _, err := dap.Loopback(o.listen); err != nil && o.listen != "" {
		return status.Badf("--listen: %w", err)
	}
	return nil
}

func (o *options) run(ctx context.Context, m *manifest.Manifest, stdin io.Reader, stdout, stderr io.Writer) error {
	if err := o.validate(); err != nil {
		return err
	}
	d, result, err := o.open(ctx, m, stderr)
	if err != nil {
		return err
	}
	defer d.Close()
	if o.at != "" {
		move, _ := prompt.ParseTarget(o.at) // It has been validated.
		if err := move(d); err != nil {
			return status.Badf("--at: %w", err)
		}
	} else if result.Verdict != engine.Pass {
		if err := d.GotoFailure(); err != nil {
			return err
		}
	}
	switch {
	case o.listen != "":
		return dap.Listen(d, headline(result), o.listen, stderr)
	case o.dap:
		return dap.Serve(d, headline(result), stdin, stdout)
	}
	if _, err := fmt.Fprintf(stdout, "%s\n\n", headline(result)); err != nil {
		return err
	}
	p := &prompt.Prompt{Debugger: d, Out: stdout}
	if p.ShowStop(); len(o.eval) > 0 {
		return script(p, strings.NewReader(strings.Join(o.eval, "\n")), stderr)
	}
	return converse(p, stdin, stderr)
}

func headline(r *engine.Result) string {
	line := fmt.Sprintf("%s  seed %d, %s of virtual time, trace hash %s", strings.ToUpper(string(r.Verdict)), r.Seed, report.Time(r.Time), r.TraceHash)
	if r.Node != "" {
		return line + "\n  " + text.Line(r.Node+": "+r.Message)
	} else if r.Message != "" {
		return line + "\n  " + text.Line(r.Message)
	}
	return line
}

// open runs the world twice: as it was tested, and then with probes. The two must have the same trace.
func (o *options) open(ctx context.Context, m *manifest.Manifest, stderr io.Writer) (*debugger.Debugger, *engine.Result, error) {
	runner, err := session.Open(m, stderr)
	if err != nil {
		return nil, nil, err
	}
	given, result, err := o.runGiven(ctx, m, runner, stderr)
	if err != nil {
		return nil, nil, err
	}
	inputs := m.Inputs
	inputs.Guests = maps.Clone(inputs.Guests)
	maps.Copy(inputs.Guests, m.Debugging.Guests)
	setup, _, err := pool.Load(inputs) // Its warnings are those that have been given.
	if err != nil {
		return nil, nil, err
	}
	setup.Seed, setup.Schedule, setup.Overrides = given.Seed, given.Faults, given.Overrides
	tables, err := readTables(m.Debugging.Symbols)
	if err != nil {
		return nil, nil, err
	}
	sources := &debugger.Sources{Files: m.Debugging.Sources}
	if file, err := filepath.EvalSymlinks(m.Debugging.SDKFile); err == nil && m.Debugging.SDKFile != "" {
		sources.GoRoot = filepath.Dir(file)
	}
	d, err := debugger.Open(ctx, setup, tables, sources)
	if err != nil {
		return nil, nil, err
	}
	if probed := d.Line.Result.TraceHash; probed != result.TraceHash {
		d.Close()
		return nil, nil, fmt.Errorf("the run has the trace hash %s, but %s in the debugger, so that would show another run. This is a bug in seedfall", result.TraceHash, probed)
	}
	d.Line.Result = result // This one has been compared with the golden files.
	return d, result, nil
}

func readTables(files map[string]string) (map[string]*symbols.Table, error) {
	tables, byPath := map[string]*symbols.Table{}, map[string]*symbols.Table{}
	for binary, path := range files {
		if byPath[path] == nil {
			content, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			if byPath[path], err = symbols.Decode(content); err != nil {
				return nil, status.Badf("%s: %w", path, err)
			}
		}
		tables[binary] = byPath[path]
	}
	return tables, nil
}

// runGiven runs the seed, schedule or pin that the user named.
func (o *options) runGiven(ctx context.Context, m *manifest.Manifest, runner *experiment.Runner, stderr io.Writer) (given *schedule.Schedule, result *engine.Result, err error) {
	switch {
	case o.pin != "":
		pinned, err := schedule.ReadPin(m.UserPath(o.pin), runner.Setup.Plan)
		if err != nil {
			return nil, nil, err
		}
		if result, err = pin.Run(ctx, runner, pinned); err != nil {
			return nil, nil, err
		}
		given = schedule.Of(result, schedule.Digests{})
	case o.schedule != "":
		if given, err = schedule.Read(m.UserPath(o.schedule), runner.Setup.Plan); err != nil {
			return nil, nil, err
		}
		digests, err := schedule.DigestsOf(&m.Inputs)
		if err != nil {
			return nil, nil, err
		}
		if changed := given.Digests.Changed(digests); len(changed) > 0 {
			report.Warn(stderr, fmt.Sprintf("%s was recorded before a change to %s, so its faults may strike at other points", o.schedule, text.List(changed, 5)))
		}
	default:
		given = &schedule.Schedule{}
		if given.Seed, err = seeds.One(o.seed); err != nil {
			return nil, nil, status.Badf("--seed: %w", err)
		}
	}
	result, err = runner.Run(ctx, given)
	return given, result, err
}
