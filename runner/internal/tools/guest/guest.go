// Package guest turns a linked program into the files that a manifest names. Every front end builds its guests with it.
package guest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/catalog"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
)

// Prepare rewrites and precompiles the program in a file. fallback is as for engine.Guest.Fallback.
func Prepare(linked string, to manifest.Guest, chosen manifest.Engine) (fallback string, err error) {
	return write(linked, to, chosen, engine.Prepare)
}

// Probe is Prepare for the debugger. archives describe the program's packages, and table is the file for its symbols.
func Probe(linked string, archives []string, to manifest.Guest, table string, chosen manifest.Engine) error {
	var described []byte
	// If it falls back to wazero, the debugger says so when it starts.
	if _, err := write(linked, to, chosen, func(program []byte) (prepared []byte, err error) {
		prepared, described, err = symbols.Link(program, archives)
		return prepared, err
	}); err != nil {
		return err
	}
	return text.WriteFile(table, described)
}

func write(linked string, to manifest.Guest, chosen manifest.Engine, rewrite func([]byte) ([]byte, error)) (fallback string, err error) {
	program, err := os.ReadFile(linked)
	if err != nil {
		return "", status.Badf("%w", err)
	}
	prepared, err := rewrite(program)
	if err != nil {
		return "", status.Badf("%s: %w", linked, err)
	}
	if err := errors.Join(text.WriteFile(to.Wasm, prepared), os.MkdirAll(to.Cache, 0o777)); err != nil {
		return "", err
	}
	if fallback, err = chosen.Options().Precompile(prepared, to.Cache); err != nil {
		return "", fmt.Errorf("compiling %s: %w", linked, err)
	}
	return fallback, nil
}

// Source is a file that a program may have been compiled from.
type Source struct {
	// Path is where to read it, and Name what reports call it.
	Path, Name string
	ThirdParty bool
}

// Catalog writes the list of the properties that a program states.
func Catalog(linked string, sources []Source, out string) error {
	program, err := os.ReadFile(linked)
	if err != nil {
		return status.Badf("%w", err)
	}
	var read []catalog.Source
	for _, source := range sources {
		if filepath.Ext(source.Path) != ".go" {
			continue
		}
		content, err := os.ReadFile(source.Path)
		if err != nil {
			return status.Badf("%w", err)
		}
		read = append(read, catalog.Source{Name: source.Name, Content: content, ThirdParty: source.ThirdParty})
	}
	content, err := json.Marshal(catalog.Scan(read, program))
	if err != nil {
		return err
	}
	return text.WriteFile(out, content)
}
