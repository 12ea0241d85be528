package pin

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
)

// PatternOf returns the glob, relative to the test's package, that matches its pins in their default place.
func PatternOf(test string) string { return path.Join("pins", test, "*.json") }

// Unplayed is a pin in the source tree that the test does not list.
type Unplayed struct {
	// Name is its path in the workspace, and File that on the host.
	Name, File string
	// Pattern would list it among the test's pins.
	Pattern string
	// Own is whether it is in the test's own directory of pins. Any other could be meant for a test with the same config.
	Own bool
}

// FindUnplayed looks through a test's package for pins that it does not play: those in its own directory, and those
// elsewhere that were made under its config. It finds none if the manifest has no Package.
func FindUnplayed(m *manifest.Manifest, p *plan.Plan, digests schedule.Digests) (found []Unplayed) {
	if m.Package == nil {
		return nil
	}
	pkg, test, dir := m.Package.Dir, m.Package.Test, m.Package.Path()
	files := os.DirFS(dir)
	// A directory that cannot be read is no reason to give up on the rest, so the walk never fails.
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil
		}
		if entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || isPackage(files, name, m.Package.Markers)) {
			return fs.SkipDir
		}
		u := Unplayed{Name: path.Join(pkg, name), File: filepath.Join(dir, name), Pattern: name, Own: path.Dir(name) == path.Join("pins", test)}
		if _, played := m.Pins[u.Name]; played || entry.IsDir() || path.Ext(name) != ".json" {
			return nil
		}
		if u.Own {
			u.Pattern = PatternOf(test)
			found = append(found, u)
		} else if entry.Type().IsRegular() && !belongsToOtherTest(name) && wasMadeUnder(u.File, p, digests) {
			found = append(found, u)
		}
		return nil
	})
	return found
}

func isPackage(files fs.FS, dir string, markers []string) bool {
	return slices.ContainsFunc(markers, func(name string) bool {
		info, err := fs.Stat(files, path.Join(dir, name))
		return err == nil && !info.IsDir()
	})
}

// belongsToOtherTest reports whether a file that is not in this test's directory of pins is in that of some other test.
func belongsToOtherTest(name string) bool { return strings.HasPrefix(path.Dir(name), "pins/") }

// wasMadeUnder reports whether a file is a pin that was made under this plan.
func wasMadeUnder(file string, p *plan.Plan, digests schedule.Digests) bool {
	const largest = 1 << 20 // A package may hold large data files, and a pin is small.
	if info, err := os.Stat(file); err != nil || info.Size() > largest {
		return false
	}
	pin, err := schedule.ReadPin(file, p)
	return err == nil && pin.Digests.Plan == digests.Plan
}
