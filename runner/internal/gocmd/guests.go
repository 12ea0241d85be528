package gocmd

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/seedfall/seedfall/overlays/compiler"
	"github.com/seedfall/seedfall/runner/internal/gocmd/build"
	"github.com/seedfall/seedfall/runner/internal/gocmd/cache"
	"github.com/seedfall/seedfall/runner/internal/input/catalog"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/guest"
)

// The files of a guest's entry, besides those that guestIn names.
const catalogFile, symbolsFile = "catalog.json", "symbols"

func guestIn(dir string) manifest.Guest {
	return manifest.Guest{Wasm: filepath.Join(dir, "guest.wasm"), Cache: filepath.Join(dir, "cache")}
}

// compile builds the packages of every binary.
func (t *target) compile(ctx context.Context, b *build.Builder) (map[string]*build.Program, error) {
	names := slices.Sorted(maps.Keys(t.mains))
	built, errs := make([]*build.Program, len(names)), make([]error, len(names))
	var group sync.WaitGroup
	for i, name := range names {
		group.Go(func() { built[i], errs[i] = b.Compile(ctx, t.mains[name]) })
	}
	group.Wait()
	programs := map[string]*build.Program{}
	for i, name := range names {
		if programs[name] = built[i]; errs[i] != nil {
			return nil, errs[i]
		}
	}
	return programs, nil
}

// findReports is all that the doctor needs, and works for a program that is blocked.
func (t *target) findReports(ctx context.Context) error {
	programs, err := t.compile(ctx, t.builder)
	t.Reports = map[string][]string{}
	for name, p := range programs {
		t.Reports[name] = p.Reports()
	}
	return err
}

func (t *target) buildGuests(ctx context.Context) error {
	programs, err := t.compile(ctx, t.builder)
	if err != nil {
		return err
	}
	t.Guests, t.Catalogs = map[string]manifest.Guest{}, map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		p := programs[name]
		if p.Report().Blocked() {
			return status.Badf("%s", strings.TrimSpace(p.Report().Explain(hints.Advice())))
		}
		hasCatalog := p.Imports(catalog.Packages...)
		dir, err := t.cache.Entry(cache.KeyOf("guest", string(p.Key()), string(t.engine)), func(dir string) error {
			linked, err := p.Link(ctx)
			if err != nil {
				return err
			}
			return t.builder.Work(ctx, name, func() error {
				// If it falls back to wazero, that is said when it is loaded.
				_, err := guest.Prepare(linked, guestIn(dir), t.engine)
				if err == nil && hasCatalog {
					err = guest.Catalog(linked, p.Sources(), filepath.Join(dir, catalogFile))
				}
				return err
			})
		})
		if err != nil {
			return err
		}
		if t.Guests[name], t.digests[guestIn(dir).Wasm] = guestIn(dir), string(p.Key()); hasCatalog {
			t.Catalogs[name] = filepath.Join(dir, catalogFile)
		}
	}
	if t.Mode == manifest.Debug {
		return t.describeGuests(ctx, programs)
	}
	return nil
}

// describeGuests compiles the programs a second time, only for the debugger's descriptions of their code.
func (t *target) describeGuests(ctx context.Context, programs map[string]*build.Program) error {
	b := t.newBuilder(compiler.Options{Race: t.race, Debug: true})
	same, err := t.targets(ctx, b)
	if err != nil {
		return err
	}
	described, err := same[0].compile(ctx, b)
	if err != nil {
		return err
	}
	d := manifest.Debugging{
		Guests: map[string]manifest.Guest{}, Symbols: map[string]string{}, Sources: map[string]string{}, SDKFile: filepath.Join(t.sdk.GOROOT, "VERSION"),
	}
	for name, p := range programs {
		dir, err := t.cache.Entry(cache.KeyOf("probed", string(p.Key()), string(described[name].Key()), string(t.engine)), func(dir string) error {
			linked, linkErr := p.Link(ctx)
			archives, err := described[name].Archives(ctx)
			if err := errors.Join(linkErr, err); err != nil {
				return err
			}
			return b.Work(ctx, name+" for the debugger", func() error {
				return guest.Probe(linked, slices.Sorted(maps.Values(archives)), guestIn(dir), filepath.Join(dir, symbolsFile), t.engine)
			})
		})
		if err != nil {
			return err
		}
		d.Guests[name], d.Symbols[name] = guestIn(dir), filepath.Join(dir, symbolsFile)
		for _, source := range p.Sources() {
			d.Sources[source.Name] = source.Path
		}
	}
	t.Debugging = d
	return nil
}
