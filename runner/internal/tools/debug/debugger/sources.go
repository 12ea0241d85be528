package debugger

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/seedfall/seedfall/runner/internal/text"
)

// Sources finds the files that the programs were compiled from.
type Sources struct {
	// Files has paths on the host, by the names that the programs have for them.
	Files map[string]string
	// GoRoot is the directory of the Go SDK.
	GoRoot string
}

// Path returns where a file is on the host, or "".
func (s *Sources) Path(name string) string {
	place, ok := s.Files[name]
	if !ok {
		name = strings.TrimPrefix(name, "$GOROOT/src/")
		if s.GoRoot == "" || !filepath.IsLocal(name) {
			return ""
		}
		place = filepath.Join(s.GoRoot, "src", filepath.FromSlash(name))
	}
	real, err := filepath.EvalSymlinks(place)
	if err != nil {
		return ""
	}
	if absolute, err := filepath.Abs(real); err == nil {
		return absolute
	}
	return real
}

// Is reports whether a name is that of a file of the host.
func (s *Sources) Is(name, host string) bool {
	if path.Base(name) != filepath.Base(host) {
		return false
	}
	one, err := os.Stat(s.Path(name))
	other, otherErr := os.Stat(host)
	return err == nil && otherErr == nil && os.SameFile(one, other)
}

// largestSource bounds a file that is listed.
const largestSource = 64 << 20

// Lines returns those of a file.
func (s *Sources) Lines(name string) ([]string, error) {
	place := s.Path(name)
	if place == "" {
		return nil, fmt.Errorf("the source of %s is not at hand", name)
	}
	content, err := text.ReadFile(place, largestSource)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return strings.Split(strings.TrimSuffix(content, "\n"), "\n"), nil
}
