package build

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/seedfall/seedfall/overlays/compiler"
	"github.com/seedfall/seedfall/runner/internal/gocmd/cache"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// standardLibrary is the part of a Builder that has the go command build the standard library, as far as it is needed.
type standardLibrary struct {
	standardMu sync.Mutex
	// compiler is the program that compiles, once it is known.
	compiler string
	// archives is replaced and never changed.
	archives map[string]string
}

// standard returns the archives of the standard library by import path, and the compiler. They include the named packages, where
// those are standard, and all that they import.
func (b *Builder) standard(ctx context.Context, paths []string) (archives map[string]string, compile string, err error) {
	b.standardMu.Lock()
	defer b.standardMu.Unlock()
	if b.compiler == "" {
		if b.compiler, err = b.findCompiler(ctx); err != nil {
			return nil, "", err
		}
	}
	missing := slices.DeleteFunc(append(slices.Clone(paths), "runtime"), func(path string) bool {
		p := b.find(path)
		return b.archives[path] != "" || path == "unsafe" || path != "runtime" && (p == nil || !p.Standard)
	})
	if len(missing) == 0 {
		return b.archives, b.compiler, nil
	}
	// Each call takes a while even if all is built, so it asks for whatever else is likely to be wanted.
	b.mu.Lock()
	for path, p := range b.listed {
		if p.Standard && !compiler.IsInternal(path) && b.archives[path] == "" {
			missing = append(missing, p.Path())
		}
	}
	b.mu.Unlock()
	slices.Sort(missing)
	b.Doing("the standard library")
	added, err := b.Archives(ctx, b.sdk.GOROOT, "", b.compiler, b.Tags, slices.Compact(missing))
	if ctx.Err() != nil {
		return nil, "", ctx.Err()
	} else if err != nil {
		return nil, "", status.Badf("%w", err)
	}
	maps.Copy(added, b.archives)
	b.archives = added
	return b.archives, b.compiler, nil
}

func (b *Builder) findCompiler(ctx context.Context) (string, error) {
	if b.Options.Options == (compiler.Options{}) {
		return filepath.Join(b.sdk.GOTOOLDIR, "compile"), nil
	}
	const name = "own_compiler.exe" // Windows needs the extension, and no other system minds it.
	dir, err := b.cache.Entry(cache.KeyOf("compiler", b.sdk.GOVERSION, compiler.Digest()), func(dir string) error {
		b.Doing("the Go compiler, once, for the race detector and the debugger")
		return compiler.Build(ctx, b.sdk.GOROOT, "", filepath.Join(dir, name))
	})
	return filepath.Join(dir, name), err
}
