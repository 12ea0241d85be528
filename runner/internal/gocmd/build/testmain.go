package build

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/overlays/compat"
	"github.com/seedfall/seedfall/runner/internal/gocmd/cache"
)

// TestDirVariable names the directory that a test binary changes to, as go test starts it in its package's.
const TestDirVariable = "SEEDFALL_TEST_DIR"

// A test's main package imports one more, which reads that and the filter of tests. The linker initialises packages in the order
// of their paths, as far as their imports allow, so with this path it comes before any package that could read a file.
const (
	setupImport = "seedfall.internal/testsetup"
	setupPath   = "+seedfall/testsetup"
)

// setupSource unsets its variables, so that they do not reach a test that runs its own binary.
var setupSource = fmt.Sprintf(`package testsetup

import "os"

func init() {
	if dir := take(%q); dir != "" {
		if err := os.Chdir(dir); err != nil {
			panic(err)
		}
		os.Setenv("PWD", dir)
	}
	if filter := take(%q); filter != "" {
		os.Args = append(os.Args, "-test.run="+filter)
	}
}

func take(name string) string {
	defer os.Unsetenv(name)
	return os.Getenv(name)
}
`, TestDirVariable, engine.TestFilterVariable)

// sourcesOf is sources for any package, also the two that only a test has.
func (b *Builder) sourcesOf(p *Package) ([]compat.Source, error) {
	if !p.isTestMain() && p.ImportPath != setupPath {
		return b.sources(p)
	}
	files := map[string]string{"main.go": setupSource}
	if p.isTestMain() {
		generated, err := os.ReadFile(p.GoFiles[0])
		if err != nil {
			return nil, err
		}
		files = map[string]string{"main.go": string(generated), "setup.go": fmt.Sprintf("package main\n\nimport _ %q\n", setupImport)}
	}
	dir, err := b.cache.Entry(cache.KeyOf("generated", files["main.go"], files["setup.go"]), func(dir string) (err error) {
		for name, text := range files {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
		}
		return err
	})
	sources := []compat.Source{{Path: filepath.Join(dir, "main.go"), Name: "_testmain.go"}}
	if p.isTestMain() {
		sources = append(sources, compat.Source{Path: filepath.Join(dir, "setup.go"), Name: "_testsetup.go"})
	}
	return sources, err
}

// setupPackage is listed under the path by which it is imported.
func setupPackage() *Package {
	return &Package{ImportPath: setupPath, Name: "testsetup", Dir: "generated"}
}
