package build

import (
	"path"
	"path/filepath"
	"strings"
)

// embeds is the compiler's -embedcfg.
type embeds struct {
	Patterns map[string][]string
	Files    map[string]string
}

// embedsOf sorts the files that a package embeds by pattern, since go list gives only those of all its patterns together.
func embedsOf(p *Package) embeds {
	e := embeds{map[string][]string{}, map[string]string{}}
	for _, file := range p.EmbedFiles {
		e.Files[file] = filepath.Join(p.Dir, file)
		for _, pattern := range p.EmbedPatterns {
			if embedded(pattern, file) {
				e.Patterns[pattern] = append(e.Patterns[pattern], file)
			}
		}
	}
	return e
}

// embedded reports whether a pattern matches a file, or a directory in which that is not hidden.
func embedded(pattern, file string) bool {
	pattern, all := strings.CutPrefix(pattern, "all:")
	for name := file; name != "."; name = path.Dir(name) {
		if matched, _ := path.Match(pattern, name); matched { // The go command has checked the pattern.
			return true
		}
		if base := path.Base(name); !all && (base[0] == '.' || base[0] == '_') {
			return false
		}
	}
	return false
}
