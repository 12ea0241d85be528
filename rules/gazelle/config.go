package gazelle

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/go-jsonnet"

	"github.com/seedfall/seedfall/configs"
)

// The build's own limits on a config.
const (
	maxTime  = 10 * time.Second
	maxDepth = 2000
	maxStack = 128 << 20 // bytes
)

// needs is what a config asks of its rule.
type needs struct {
	// binaries are names, and imports are paths in the repository. Both are sorted.
	binaries, imports []string
}

type program struct {
	Binary  string   `json:"binary"`
	Checker *program `json:"checker"`
}

// evaluate runs a config, since the name of a binary may be computed and an import may be a library's.
func evaluate(root, file string) (needs, error) {
	im := &importer{root, jsonnet.MakeContents(configs.Library), map[string]jsonnet.Contents{}}
	vm := jsonnet.MakeVM()
	vm.MaxStack = maxDepth
	vm.Importer(im)
	evaluated, err := vm.EvaluateFile(file)
	if err != nil {
		return needs{}, errors.New(strings.TrimSpace(err.Error()))
	}

	var world struct {
		Nodes    map[string]program `json:"nodes"`
		Workload program            `json:"workload"`
		Finally  program            `json:"finally"`
		Admin    []program          `json:"admin"`
	}
	if err := json.Unmarshal([]byte(evaluated), &world); err != nil {
		return needs{}, fmt.Errorf("it is not shaped like a config: %w", err)
	}
	names := map[string]bool{}
	for _, p := range slices.AppendSeq(append(world.Admin, world.Workload, world.Finally), maps.Values(world.Nodes)) {
		names[p.Binary] = true
		if p.Checker != nil {
			names[p.Checker.Binary] = true
		}
	}
	delete(names, "")
	delete(im.files, file)
	return needs{slices.Sorted(maps.Keys(names)), slices.Sorted(maps.Keys(im.files))}, nil
}

// importer looks where the build does: beside the importing file, and then from the root.
type importer struct {
	root    string
	library jsonnet.Contents
	files   map[string]jsonnet.Contents
}

// Import implements jsonnet.Importer.
func (im *importer) Import(from, imported string) (jsonnet.Contents, string, error) {
	for _, name := range []string{path.Join(path.Dir(from), imported), path.Clean(imported)} {
		if contents, ok := im.files[name]; ok {
			return contents, name, nil
		}
		if path.IsAbs(imported) || !filepath.IsLocal(name) {
			continue
		}
		if source, err := os.ReadFile(filepath.Join(im.root, name)); err == nil {
			im.files[name] = jsonnet.MakeContents(strings.ReplaceAll(strings.TrimPrefix(string(source), "\ufeff"), "\r\n", "\n"))
			return im.files[name], name, nil
		}
	}
	if imported == "seedfall.libsonnet" {
		return im.library, "@seedfall//configs:seedfall.libsonnet", nil
	}
	return jsonnet.Contents{}, "", fmt.Errorf("%q is no source file of this repository", imported)
}
