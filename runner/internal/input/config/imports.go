package config

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-jsonnet"

	"github.com/seedfall/seedfall/configs"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// libraryImport is the name by which a config imports the built-in library.
const libraryImport = "seedfall.libsonnet"

// name returns the name by which a file is imported: its path without the longest root that holds it. So a generated
// file is named as if it lay among the sources.
func (s Sources) name(file string) string {
	file = path.Clean(filepath.ToSlash(file))
	name := file
	for _, root := range s.Roots {
		rest, under := strings.CutPrefix(file, path.Clean(filepath.ToSlash(root))+"/")
		if under && len(rest) < len(name) {
			name = rest
		}
	}
	return name
}

// importer serves the declared files and no others.
type importer struct {
	hints    manifest.Hints
	paths    map[string][]string // by name; more than one if two roots hold the same name
	contents map[string]jsonnet.Contents
	imported []string // the user's files that were read, in order
}

func newImporter(sources Sources) *importer {
	im := &importer{
		hints:    sources.Hints,
		paths:    map[string][]string{},
		contents: map[string]jsonnet.Contents{sources.Hints.Library: jsonnet.MakeContents(configs.Library)},
	}
	for _, file := range append([]string{sources.Config}, sources.Libraries...) {
		if name, file := sources.name(file), filepath.Clean(file); !slices.Contains(im.paths[name], file) {
			im.paths[name] = append(im.paths[name], file)
		}
	}
	return im
}

// Import implements jsonnet.Importer.
func (im *importer) Import(from, imported string) (jsonnet.Contents, string, error) {
	for _, name := range []string{path.Join(path.Dir(from), imported), path.Clean(imported)} {
		if _, declared := im.paths[name]; declared && (from == "" || !path.IsAbs(imported)) {
			contents, err := im.read(name)
			return contents, name, err
		}
	}
	if imported == libraryImport {
		return im.contents[im.hints.Library], im.hints.Library, nil
	}
	known := append(slices.Sorted(maps.Keys(im.paths)), libraryImport)
	known = slices.DeleteFunc(known, func(name string) bool { return name == from })
	return jsonnet.Contents{}, "", fmt.Errorf("%s (a config can import only the files in %s)",
		text.Unknown("file", imported, known), im.hints.Imports)
}

func (im *importer) read(name string) (jsonnet.Contents, error) {
	if contents, ok := im.contents[name]; ok {
		return contents, nil
	}
	paths := im.paths[name]
	if len(paths) > 1 {
		return jsonnet.Contents{}, fmt.Errorf("%s could be any of %s; rename one", name, strings.Join(paths, ", "))
	}
	source, err := text.ReadFile(paths[0], int(maxFileSize))
	if err != nil {
		return jsonnet.Contents{}, fmt.Errorf("%s: %w", name, err)
	}
	im.contents[name] = jsonnet.MakeContents(source)
	im.imported = append(im.imported, name)
	return im.contents[name], nil
}
