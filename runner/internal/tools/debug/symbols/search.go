package symbols

import (
	"maps"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/overlays/debuginfo"
)

// Files returns the names of the files that have code, each with whether it is of the standard library.
func (t *Table) Files() map[string]bool {
	files := map[string]bool{}
	for _, p := range t.Packages {
		for _, name := range p.Files {
			files[name] = files[name] || p.Standard
		}
	}
	return files
}

// Lines returns the lines of a file at which the debugger can stop, in order.
func (t *Table) Lines(file string) []int {
	lines := map[int]bool{}
	for i := range t.Sites {
		if s := &t.Sites[i]; s.Starts() && s.Where().File == file {
			lines[s.Line] = true
		}
	}
	return slices.Sorted(maps.Keys(lines))
}

// Starts reports whether the site is the start of a line or of a function.
func (s *Site) Starts() bool { return s.Kind <= debuginfo.Line }

// AtLine returns the ids of the sites at which a line starts to run.
func (t *Table) AtLine(file string, line int) (ids []uint32) {
	for i := range t.Sites {
		if s := &t.Sites[i]; s.Line == line && s.Starts() && s.Where().File == file {
			ids = append(ids, uint32(i))
		}
	}
	return ids
}

// Entries returns the ids of the sites at which functions start, for each function that a user may mean by a name.
func (t *Table) Entries(name string) map[string][]uint32 {
	found, name := map[string][]uint32{}, plainName(name)
	for i := range t.Sites {
		s := &t.Sites[i]
		if s.Kind != debuginfo.Entry && s.Kind != debuginfo.InlinedEntry {
			continue
		}
		full := plainName(s.Where().Function)
		if rest, ok := strings.CutSuffix(full, name); ok && (rest == "" || strings.HasSuffix(rest, ".") || strings.HasSuffix(rest, "/")) {
			found[full] = append(found[full], uint32(i))
		}
	}
	return found
}

var receiverMarks = strings.NewReplacer("(*", "", "(", "", ")", "", "%2e", ".")

// plainName takes the type arguments and the marks of a pointer receiver out of a function's name.
func plainName(name string) string {
	if from, to := strings.Index(name, "["), strings.LastIndex(name, "]"); 0 <= from && from < to {
		name = name[:from] + name[to+1:]
	}
	return receiverMarks.Replace(name)
}

// ShortName is a function's name without its directories and its type arguments.
func ShortName(name string) string {
	if from, to := strings.Index(name, "["), strings.LastIndex(name, "]"); 0 <= from && from < to {
		name = name[:from] + "[...]" + name[to+1:]
	}
	return name[strings.LastIndex(name, "/")+1:]
}

// Enclosing returns the function that has a name, or if that is the body of a range over a function, the one with the loop.
func Enclosing(name string) string {
	if i := strings.Index(name[strings.LastIndex(name, "/")+1:], "-range"); i >= 0 {
		return name[:strings.LastIndex(name, "/")+1+i]
	}
	return name
}

// HasLoopBodies reports whether a function ranges over a function. The compiler makes the body of such a loop a function too.
func (t *Table) HasLoopBodies(name string) bool {
	if t.looping == nil {
		t.looping = map[string]bool{}
		note := func(name string) {
			if outer := Enclosing(name); outer != name {
				t.looping[outer] = true
			}
		}
		for _, f := range t.byEntry {
			note(f.Name)
			for _, inline := range f.Inlines {
				note(inline.Function)
			}
		}
	}
	return t.looping[name]
}
