// Package config turns the jsonnet that a user wrote into a plan that the engine can trust.
package config

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Limits on evaluating a config.
const (
	maxFileSize = 16 * plan.MiB // each source, and the config once evaluated
	maxMemory   = 1 * plan.GiB
	maxTime     = 10 * time.Second
	maxDepth    = 2000 // jsonnet calls; enough to recurse once for each node
)

// Sources is all that a config may depend on.
type Sources struct {
	// Config and Libraries are the paths of the files that can be imported.
	Config    string
	Libraries []string
	// Roots are the directories, besides ".", that the names of files are relative to.
	Roots []string
	// Binaries are the names that a program may run.
	Binaries []string
	// Hints complete the messages about mistakes.
	Hints manifest.Hints
}

// Error is a mistake in a config, as opposed to trouble with the host.
type Error string

func (e Error) Error() string { return string(e) }

// Role is the child.Role whose main function is Serve.
const Role = "config"

type reply struct {
	Plan    []byte
	Mistake Error
	Traces  string
}

// Compile evaluates and checks a config, and returns its plan as canonical JSON. What std.trace prints goes to log.
// Jsonnet can loop and allocate without end, so the work is done by a child.
func Compile(sources Sources, log io.Writer) ([]byte, error) {
	return compileWithin(maxTime, sources, log)
}

// CompileAndExplain is Compile for a command. It prints a mistake to log, with no prefix so that editors can follow each
// file:line, and then returns only the exit status.
func CompileAndExplain(sources Sources, log io.Writer) ([]byte, error) {
	canonical, err := Compile(sources, log)
	if mistake, ok := errors.AsType[Error](err); ok {
		_, _ = fmt.Fprintln(log, mistake) // There is nowhere else to complain.
		return nil, status.BadInput
	}
	return canonical, err
}

func compileWithin(limit time.Duration, sources Sources, log io.Writer) ([]byte, error) {
	process, err := child.Start[Sources, reply](Role)
	if err != nil {
		return nil, err
	}
	defer process.Close()
	var got reply
	err = process.Call(context.Background(), sources, limit, func(r reply) bool { got = r; return true })
	_, _ = io.WriteString(log, text.Lines(got.Traces)) // A lost debugging line is no reason to fail.
	name := text.Line(sources.name(sources.Config))
	crash, crashed := errors.AsType[*child.Crash](err)
	switch {
	case errors.Is(err, child.ErrWatchdog):
		return nil, Error(fmt.Sprintf("%s: not evaluated after %v, the limit; does it loop for ever?", name, limit))
	case crashed && strings.Contains(crash.Stderr, "stack overflow"):
		return nil, Error(name + ": nests or recurses too deeply")
	case crashed && (strings.Contains(crash.Stderr, "out of memory") || strings.Contains(crash.Stderr, "cannot allocate")):
		return nil, Error(fmt.Sprintf("%s: needs more than %v of memory to evaluate, the limit", name, maxMemory))
	case err != nil:
		return nil, fmt.Errorf("evaluating %s: %w", name, err)
	case got.Mistake != "":
		return nil, got.Mistake
	}
	return got.Plan, nil
}

// Serve is the main function of the child that Compile starts.
func Serve() {
	debug.SetMaxStack(int(maxMemory / 8))
	go watchMemory()
	child.Serve(func(sources Sources, send func(reply)) {
		var traces strings.Builder
		canonical, err := compile(sources, &traces)
		r := reply{Plan: canonical, Traces: text.Clip(traces.String(), 64<<10)}
		if err != nil {
			r.Mistake = Error(text.Lines(err.Error()))
		}
		send(r)
	})
}

func watchMemory() {
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	for range time.Tick(5 * time.Millisecond) {
		if metrics.Read(sample); sample[0].Value.Uint64() > uint64(maxMemory) {
			fmt.Fprintln(os.Stderr, "out of memory")
			os.Exit(1)
		}
	}
}
