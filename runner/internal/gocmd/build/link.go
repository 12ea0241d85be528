package build

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/overlays/compat"
	"github.com/seedfall/seedfall/runner/internal/gocmd/cache"
	"github.com/seedfall/seedfall/runner/internal/tools/guest"
)

// Program is a main package and all that it imports, compiled as far as they can be.
type Program struct {
	builder *Builder
	main    *unit
}

// Compile builds a main package that has been listed.
func (b *Builder) Compile(ctx context.Context, main *Package) (*Program, error) {
	u, err := b.start(ctx, nil, main)
	if err != nil {
		return nil, err
	}
	<-u.done
	return &Program{b, u}, u.err
}

// Report is that of the main package.
func (p *Program) Report() compat.Report { return p.main.report }

// Reports returns the files that hold the reports of all its packages, the main one first.
func (p *Program) Reports() (files []string) {
	for _, u := range p.main.closure(true) {
		files = append(files, filepath.Join(u.dir, reportFile))
	}
	return files
}

// Imports reports whether it has one of some packages outside the standard library.
func (p *Program) Imports(paths ...string) bool {
	return slices.ContainsFunc(p.main.closure(false), func(u *unit) bool { return slices.Contains(paths, u.Path()) })
}

// Sources returns the files of its packages outside the standard library.
func (p *Program) Sources() (sources []guest.Source) {
	for _, u := range p.main.closure(false) {
		for _, s := range u.sources {
			sources = append(sources, guest.Source{Path: s.Path, Name: s.Name, ThirdParty: !u.IsOwn()})
		}
	}
	return sources
}

// Archives returns those of all its packages by path, with more of the standard library than it needs. It must not be blocked.
func (p *Program) Archives(ctx context.Context) (map[string]string, error) {
	var imports []string
	units := p.main.closure(false)
	for _, u := range units {
		imports = append(imports, u.report.Imports...)
	}
	archives, _, err := p.builder.standard(ctx, imports)
	if err != nil {
		return nil, err
	}
	archives = maps.Clone(archives)
	for _, u := range units {
		archives[u.compiledAs()] = filepath.Join(u.dir, archiveFile)
	}
	return archives, nil
}

// Key identifies the linked program.
func (p *Program) Key() cache.Key {
	parts := []string{p.main.DefaultGODEBUG}
	for _, u := range p.main.closure(false) {
		parts = append(parts, u.digest)
	}
	return p.builder.key("linked", parts...)
}

// Link returns the file of the linked program, which must not be blocked.
func (p *Program) Link(ctx context.Context) (string, error) {
	const linked = "program.wasm"
	b := p.builder
	dir, err := b.cache.Entry(p.Key(), func(dir string) error {
		archives, err := p.Archives(ctx)
		if err != nil {
			return err
		}
		var importcfg strings.Builder
		for _, path := range slices.Sorted(maps.Keys(archives)) {
			fmt.Fprintf(&importcfg, "packagefile %s=%s\n", path, archives[path])
		}
		if err := os.WriteFile(filepath.Join(dir, "importcfg"), []byte(importcfg.String()), 0o666); err != nil {
			return err
		}
		args := []string{"-importcfg=importcfg", "-buildmode=exe", "-buildid=", "-o", linked}
		if p.main.DefaultGODEBUG != "" {
			args = append(args, "-X=runtime.godebugDefault="+p.main.DefaultGODEBUG)
		}
		if p.main.isTestMain() {
			args = append(args, "-X=testing.testBinary=1")
		}
		return b.Work(ctx, p.main.Path(), func() error {
			if _, err := run(b.sdk.tool(ctx, dir, "link", append(args, archives["main"])...)); err != nil {
				return fmt.Errorf("%s does not link:\n%w", p.main.Path(), err)
			}
			return nil
		})
	})
	return filepath.Join(dir, linked), err
}
