// Package lcov writes the lines that a sweep reached, in lcov's format.
package lcov

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
)

// Write saves the coverage of the manifest's sources to a file.
func Write(path string, m *manifest.Manifest, reached engine.Coverage) error {
	files := lines{}
	for _, source := range m.Sources {
		files[source] = map[int]int{}
	}
	for name, guest := range m.Guests {
		if guest.Image != "" {
			continue
		}
		prepared, err := os.ReadFile(guest.Wasm)
		if err != nil {
			return err
		}
		blocks, err := engine.Blocks(prepared)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		files.add(blocks, reached[name])
	}
	return os.WriteFile(path, []byte(files.String()), 0o666)
}

// lines has, by file and line, 1 if any block on the line was entered and else 0.
type lines map[string]map[int]int

func (l lines) add(blocks []engine.Block, entered engine.BlockSet) {
	for i, block := range blocks {
		hit := 0
		if entered.Has(i) {
			hit = 1
		}
		for _, line := range block.Lines {
			if file := l[line.File]; file != nil && line.Number > 0 {
				file[line.Number] |= hit
			}
		}
	}
}

func (l lines) String() string {
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(l)) {
		file, hits := l[name], 0
		if len(file) == 0 {
			continue
		}
		fmt.Fprintf(&b, "SF:%s\n", name)
		for _, number := range slices.Sorted(maps.Keys(file)) {
			fmt.Fprintf(&b, "DA:%d,%d\n", number, file[number])
			hits += file[number]
		}
		fmt.Fprintf(&b, "LH:%d\nLF:%d\nend_of_record\n", hits, len(file))
	}
	return b.String()
}
