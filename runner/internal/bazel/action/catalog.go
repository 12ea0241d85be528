package action

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/runner/internal/input/catalog"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

func catalogCommand() *cobra.Command {
	var wasm, out string
	cmd := &cobra.Command{
		Use:   "catalog --wasm FILE --out FILE SOURCE...",
		Short: "List the properties that a guest states",
		RunE: func(_ *cobra.Command, paths []string) error {
			if wasm == "" || out == "" {
				return status.Badf("--wasm and --out are required")
			}
			linked, err := os.ReadFile(wasm)
			if err != nil {
				return status.Badf("%w", err)
			}
			var sources []catalog.Source
			for _, path := range paths {
				if filepath.Ext(path) != ".go" {
					continue
				}
				source, err := readSource(path)
				if err != nil {
					return status.Badf("%w", err)
				}
				sources = append(sources, source)
			}
			content, err := json.Marshal(catalog.Scan(sources, linked))
			if err != nil {
				return err
			}
			return text.WriteFile(out, content)
		},
	}
	cmd.Flags().StringVar(&wasm, "wasm", "", "the linked guest")
	cmd.Flags().StringVar(&out, "out", "", "where to write the catalog")
	return cmd
}

// readSource reads a file at an exec path. A generated one is named as if it lay among its package's sources.
func readSource(path string) (catalog.Source, error) {
	content, err := os.ReadFile(path)
	name := filepath.ToSlash(path)
	if parts := strings.SplitN(name, "/", 4); len(parts) == 4 && parts[0] == "bazel-out" {
		name = parts[3]
	}
	// With --experimental_sibling_repository_layout, another repository's files start with "../".
	foreign := strings.HasPrefix(name, "external/") || !fs.ValidPath(name) || strings.Contains("/"+name, "/vendor/")
	return catalog.Source{Name: name, Content: content, ThirdParty: foreign}, err
}
