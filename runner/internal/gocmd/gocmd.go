// Package gocmd is the front end for the go command: it turns flags and a module's packages into a manifest. Nothing outside this
// directory knows of go.mod, or of how these commands are spelled.
package gocmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/compiler"
	"github.com/seedfall/seedfall/runner/internal/gocmd/build"
	"github.com/seedfall/seedfall/runner/internal/gocmd/cache"
	"github.com/seedfall/seedfall/runner/internal/input/config"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/run/experiment"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Runner is how a user starts this program.
const Runner = "seedfall"

// Usage tells a user who started the runner with no command how to run a test.
const Usage = "In a Go module:\n\n  seedfall test ./...\n  seedfall test --config sim.jsonnet --binary server=./cmd/server"

var hints = manifest.Hints{
	UseWazero:     "pass --engine=wazero",
	Data:          "--data",
	Imports:       "its own directory, and the module's .jsonnet and .libsonnet files",
	Library:       "<seedfall>/seedfall.libsonnet",
	Setting:       "a flag of seedfall test",
	GoldenFiles:   "the config's directory",
	BuildTags:     "--tags",
	StandIn:       "a replace directive in go.mod",
	OwnSeeds:      "give it the test's --seeds",
	SourceCommand: "seedfall update",
	PinPattern:    "--pins %q",
}

// The environment's settings.
const (
	cacheVariable     = "SEEDFALL_CACHE"
	cacheSizeVariable = "SEEDFALL_CACHE_SIZE"
	defaultCacheSize  = 10 * plan.GiB
)

// workspace is the user's module, with all that builds it.
type workspace struct {
	*flags
	sdk    *build.SDK
	cache  *cache.Cache
	engine manifest.Engine
	// runner identifies this program.
	runner  string
	builder *build.Builder

	// stderr is guarded by mu.
	mu       sync.Mutex
	stderr   io.Writer
	progress *experiment.Progress
}

func openWorkspace(ctx context.Context, f *flags, engine manifest.Engine, stderr io.Writer) (*workspace, error) {
	w := &workspace{flags: f, engine: engine, stderr: stderr, progress: experiment.NewProgress(stderr, 0, 0)}
	self, err := os.Executable()
	if err == nil {
		w.runner, err = cache.Digest(self)
	}
	if err != nil {
		return nil, err
	}
	if w.sdk, err = build.FindSDK(ctx); err != nil {
		return nil, err
	}
	if w.cache, err = openCache(); err != nil {
		return nil, err
	}
	w.builder = w.newBuilder(compiler.Options{Race: f.race})
	return w, nil
}

func openCache() (*cache.Cache, error) {
	limit, dir := defaultCacheSize, os.Getenv(cacheVariable)
	if size := os.Getenv(cacheSizeVariable); size != "" {
		bytes := config.ParseSize(size)
		if bytes == nil || !bytes.IsInt() || !bytes.Num().IsInt64() {
			return nil, status.Badf("%s is %s; want %s", cacheSizeVariable, text.Quote(size), config.SizeWanted)
		}
		limit = plan.Size(bytes.Num().Int64())
	}
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return nil, status.Badf("set %s to a directory for the cache: %w", cacheVariable, err)
		}
		dir = filepath.Join(user, "seedfall", "cache")
	}
	c, err := cache.Open(dir, int64(limit))
	if err != nil {
		return nil, status.Badf("the cache cannot be used, so set %s to another directory: %w", cacheVariable, err)
	}
	return c, nil
}

func (w *workspace) newBuilder(o compiler.Options) *build.Builder {
	tags := w.tags
	if tags == nil {
		tags = w.sdk.Tags()
	}
	return build.New(w.sdk, w.cache, build.Options{
		Options: o, Tags: tags, Runner: w.runner, Jobs: runtime.GOMAXPROCS(0),
		Doing: func(what string) { w.progress.Say("building %s", what) },
	})
}

// Write passes on a message, which may come from any goroutine.
func (w *workspace) Write(message []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.progress.Clear()
	return w.stderr.Write(message)
}

func (w *workspace) close() {
	w.progress.Clear()
	if err := w.cache.Close(); err != nil {
		report.Warn(w, fmt.Sprint("the cache was not trimmed: ", err))
	}
}

var errInterrupted = errors.New("interrupted; the seeds that finished are in the cache")
