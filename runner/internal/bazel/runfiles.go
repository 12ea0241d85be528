package bazel

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/seedfall/seedfall/runner/internal/input/manifest"
)

// runfiles finds a program's runfiles. Those beside it come before those in the environment, which may be of another
// program that started this one. rules_go's library is not used because its module would raise the versions of
// x/sys and x/crypto that this one asks for.
func runfiles(program string) (locate func(string) string, err error) {
	for _, place := range []string{
		program + ".runfiles_manifest",
		program + ".runfiles",
		os.Getenv("RUNFILES_MANIFEST_FILE"),
		os.Getenv("RUNFILES_DIR"),
		os.Getenv("TEST_SRCDIR"),
		enclosingTree(program),
	} {
		switch info, err := os.Stat(place); {
		case err != nil:
		case info.IsDir():
			return func(path string) string { return manifest.Under(place, path) }, nil
		default:
			return listedRunfiles(place)
		}
	}
	return nil, fmt.Errorf("%s has no runfiles; start it with bazel run or bazel test", program)
}

// enclosingTree is the tree of runfiles that holds a path, or "".
func enclosingTree(path string) string {
	const suffix = ".runfiles"
	if i := strings.LastIndex(path, suffix+string(filepath.Separator)); i >= 0 {
		return path[:i+len(suffix)]
	}
	return ""
}

var unescape = strings.NewReplacer(`\s`, " ", `\n`, "\n", `\b`, `\`)

// listedRunfiles reads Bazel's list of runfiles: a name and its place on each line, escaped if it starts with a space.
func listedRunfiles(list string) (locate func(string) string, err error) {
	content, err := os.ReadFile(list)
	if err != nil {
		return nil, err
	}
	places := map[string]string{}
	for line := range strings.Lines(string(content)) {
		line, escaped := strings.CutPrefix(strings.TrimRight(line, "\r\n"), " ")
		name, place, _ := strings.Cut(line, " ")
		if escaped {
			name, place = unescape.Replace(name), unescape.Replace(place)
		}
		places[name] = place
	}
	return func(path string) string {
		if place, ok := places[path]; ok {
			return place
		}
		return path // Opening it gives the error.
	}, nil
}

// resolve replaces each path in a manifest with the place that locate finds for it.
func resolve(m *manifest.Manifest, locate func(string) string) {
	m.Plan = locate(m.Plan)
	for _, guests := range []map[string]manifest.Guest{m.Guests, m.Debugging.Guests} {
		for name, guest := range guests {
			for _, path := range []*string{&guest.Wasm, &guest.Cache, &guest.Image} {
				if *path != "" {
					*path = locate(*path)
				}
			}
			guests[name] = guest
		}
	}
	if m.Debugging.SDKFile != "" {
		m.Debugging.SDKFile = locate(m.Debugging.SDKFile)
	}
	for _, paths := range []map[string]string{m.Data, m.Catalogs, m.Golden, m.Pins, m.PinResults, m.Debugging.Symbols, m.Debugging.Sources} {
		for name, path := range paths {
			paths[name] = locate(path)
		}
	}
	for _, paths := range m.Reports {
		for i, path := range paths {
			paths[i] = locate(path)
		}
	}
	for i, path := range m.Results {
		m.Results[i] = locate(path)
	}
}
