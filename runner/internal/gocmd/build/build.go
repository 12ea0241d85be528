// Package build builds a module's programs for the simulator, with the user's own Go SDK.
//
// The go command finds the packages and builds the standard library. The rest is compiled here, one package at a time, as package
// compat needs a package's imports compiled before it can choose that package's files. Nothing is written but to the cache, and
// to the go command's own.
package build

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/seedfall/seedfall/overlays/compat"
	"github.com/seedfall/seedfall/overlays/compiler"
	"github.com/seedfall/seedfall/runner/internal/gocmd/cache"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// Options say how to build.
type Options struct {
	compiler.Options
	Tags []string
	// Runner identifies the code of this program, which decides what is built.
	Runner string
	// Jobs is how many tools may run at once.
	Jobs int
	// Doing is told of each step that is not in the cache. Several goroutines may call it at once.
	Doing func(what string)
}

// Builder builds programs that share their packages. It is safe for concurrent use.
type Builder struct {
	Options
	sdk   *SDK
	cache *cache.Cache
	slots chan struct{}
	standardLibrary

	mu     sync.Mutex
	listed map[string]*Package
	units  map[string]*unit
}

// New returns a Builder.
func New(sdk *SDK, c *cache.Cache, o Options) *Builder {
	return &Builder{
		Options: o, sdk: sdk, cache: c, slots: make(chan struct{}, o.Jobs),
		listed: map[string]*Package{setupImport: setupPackage()}, units: map[string]*unit{},
	}
}

func (b *Builder) tags() []string {
	if b.Race {
		return append(slices.Clip(b.Tags), compiler.RaceTag)
	}
	return b.Tags
}

// key returns that of an entry which also depends on the SDK, on this program and on the options.
func (b *Builder) key(kind string, parts ...string) cache.Key {
	return cache.KeyOf(kind, slices.Concat([]string{
		b.Runner, b.sdk.GOVERSION, b.sdk.GOEXPERIMENT, strings.Join(b.CompilerFlags(), " "), strings.Join(b.Tags, ","),
	}, parts)...)
}

// Work does a step of building something, once a core is free.
func (b *Builder) Work(ctx context.Context, what string, do func() error) error {
	select {
	case b.slots <- struct{}{}:
		defer func() { <-b.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	b.Doing(what)
	return do()
}

// unit is a package outside the standard library, as it is being built.
type unit struct {
	*Package
	// awaits has those that it has asked for. It is guarded by the Builder's mutex, and the rest may be read once done is closed.
	awaits []*unit
	done   chan struct{}
	err    error

	sources []compat.Source
	// deps are by import path. They include those that only a rejected file imports.
	deps map[string]*unit
	// dir is its entry, and digest identifies that.
	dir, digest string
	report      compat.Report
}

// reaches reports whether u waits for another, or is it.
func (u *unit) reaches(other *unit, seen map[*unit]bool) bool {
	if u == other || seen[u] {
		return u == other
	}
	seen[u] = true
	return slices.ContainsFunc(u.awaits, func(next *unit) bool { return next.reaches(other, seen) })
}

// start returns the unit of a package, and starts building it if need be. from is what imports it, or nil.
func (b *Builder) start(ctx context.Context, from *unit, p *Package) (*unit, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	u := b.units[p.ImportPath]
	if u == nil {
		u = &unit{Package: p, done: make(chan struct{}), deps: map[string]*unit{}}
		b.units[p.ImportPath] = u
		go func() {
			u.err = b.compile(ctx, u)
			close(u.done)
		}()
	}
	if from == nil {
		return u, nil
	}
	if u.reaches(from, map[*unit]bool{}) {
		return nil, status.Badf("import cycle: %s imports %s", from.Path(), u.Path())
	}
	from.awaits = append(from.awaits, u)
	return u, nil
}

// require builds what a unit imports, and adds it to its deps. If that is optional, it leaves out what cannot be found.
func (b *Builder) require(ctx context.Context, u *unit, paths []string, optional bool) error {
	packages, err := b.resolve(ctx, u.Package, paths)
	if err != nil {
		return err
	}
	for i, p := range packages {
		switch {
		case p.Standard:
		case p.Dir == "" && !optional:
			return p.mistake()
		case p.Dir != "":
			if u.deps[paths[i]], err = b.start(ctx, u, p); err != nil {
				return err
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(u.deps)) {
		dep := u.deps[path]
		if <-dep.done; dep.err != nil {
			return dep.err
		}
	}
	return nil
}

// closure returns a unit that is done, and then all that it needs. With rejected, that includes what only rejected files import.
func (u *unit) closure(rejected bool) []*unit {
	all, seen := []*unit{u}, map[*unit]bool{u: true}
	for i := 0; i < len(all); i++ {
		for _, path := range slices.Sorted(maps.Keys(all[i].deps)) {
			if dep := all[i].deps[path]; !seen[dep] && (rejected || slices.Contains(all[i].report.Imports, path)) {
				all, seen[dep] = append(all, dep), true
			}
		}
	}
	return all
}
