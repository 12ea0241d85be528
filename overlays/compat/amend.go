package compat

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Amendment is a user's change to a package's files, as the rule seedfall_compat gives it.
type Amendment struct {
	// Exclude has patterns for the names of files to leave out. Test files are never left out.
	Exclude []string
	// StandIns are files to add, usually in place of those that are left out.
	StandIns []Source
	// Target, if set, is the only one to try.
	Target string
}

// amended returns the package with the sources that its Amendment leaves and adds.
func (pkg Package) amended() (Package, error) {
	dropped := map[Source]bool{}
	for _, pattern := range pkg.Exclude {
		found := false
		for _, src := range pkg.Sources {
			match, err := path.Match(pattern, filepath.Base(src.Path))
			if err != nil {
				return pkg, fmt.Errorf("seedfall_compat: exclude %q: %w", pattern, err)
			}
			if match && !strings.HasSuffix(src.Path, "_test.go") {
				dropped[src], found = true, true
			}
		}
		if !found {
			return pkg, fmt.Errorf("seedfall_compat: exclude %q matches no file of the package", pattern)
		}
	}
	pkg.Sources = append(slices.DeleteFunc(slices.Clone(pkg.Sources), func(src Source) bool { return dropped[src] }), pkg.StandIns...)
	return pkg, nil
}
