package action

import (
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/guest"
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
			sources := make([]guest.Source, len(paths))
			for i, path := range paths {
				sources[i] = sourceAt(path)
			}
			return guest.Catalog(wasm, sources, out)
		},
	}
	cmd.Flags().StringVar(&wasm, "wasm", "", "the linked guest")
	cmd.Flags().StringVar(&out, "out", "", "where to write the catalog")
	return cmd
}

// sourceAt names a file at an exec path. A generated one is named as if it lay among its package's sources.
func sourceAt(path string) guest.Source {
	name := filepath.ToSlash(path)
	if parts := strings.SplitN(name, "/", 4); len(parts) == 4 && parts[0] == "bazel-out" {
		name = parts[3]
	}
	// With --experimental_sibling_repository_layout, another repository's files start with "../".
	foreign := strings.HasPrefix(name, "external/") || !fs.ValidPath(name) || strings.Contains("/"+name, "/vendor/")
	return guest.Source{Path: path, Name: name, ThirdParty: foreign}
}
