package compat

import (
	"fmt"
	"slices"
	"strings"
)

// Diagnosis lists every way in which a program's guest differs from its build for Linux.
type Diagnosis struct {
	// Blockers keep it from building.
	Blockers []Cause `json:"blockers"`
	// Hazards build, but fail if they are used.
	Hazards []Hazard `json:"hazards"`
	// Differences are in order of package.
	Differences []Difference `json:"differences"`

	main Report
}

// Hazard is an import of a standard package that may not work in a guest.
type Hazard struct {
	Import string `json:"import"`
	// Chain is a shortest path of imports to the package that imports it.
	Chain []string `json:"chain"`
}

// Difference is a package that is compiled from other files than for linux/arm64.
type Difference struct {
	Package string   `json:"package"`
	Target  string   `json:"target"`
	Omitted []string `json:"omitted,omitempty"`
	Added   []string `json:"added,omitempty"`
}

// hazards has the advice for each standard package that may not work in a guest.
var hazards = map[string]string{
	"os/exec": "A guest can start only itself and the test's other binaries, as /usr/bin/NAME. If the program starts another, add that or turn it off.",
	"plugin":  "A guest cannot load a plugin. If the program does, link that code in.",
}

// isHarness reports whether a package is what rules_go adds to a test. It starts no subprocess here.
func isHarness(pkg string) bool {
	return pkg == "testmain" || strings.HasPrefix(pkg, "github.com/bazelbuild/rules_go/go/tools/bzltestutil")
}

// Diagnose takes the Reports of a main package and of all its dependencies, of which it may import only some.
func Diagnose(main Report, deps []Report) Diagnosis {
	d := Diagnosis{Blockers: append([]Cause{}, main.Causes...), Hazards: []Hazard{}, Differences: []Difference{}, main: main}
	unvisited := map[string]Report{}
	for _, dep := range deps {
		// A package under test has a second Report, which adds the imports of its tests.
		if known, ok := unvisited[dep.Package]; !ok || len(dep.Imports) > len(known.Imports) {
			unvisited[dep.Package] = dep
		}
	}
	type visit struct {
		Report
		chain []string
	}
	for queue := []visit{{main, []string{main.Package}}}; len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		if len(v.Omitted)+len(v.Added) > 0 {
			d.Differences = append(d.Differences, Difference{v.Package, v.Target, v.Omitted, v.Added})
		}
		for _, path := range v.Imports {
			if dep, ok := unvisited[path]; ok {
				delete(unvisited, path)
				queue = append(queue, visit{dep, slices.Concat(v.chain, []string{path})})
			} else if hazards[path] != "" && !isHarness(v.Package) {
				d.Hazards = append(d.Hazards, Hazard{path, v.chain})
			}
		}
	}
	slices.SortStableFunc(d.Hazards, func(a, b Hazard) int { return strings.Compare(a.Import, b.Import) })
	slices.SortFunc(d.Differences, func(a, b Difference) int { return strings.Compare(a.Package, b.Package) })
	return d
}

// Text is the Diagnosis in words.
func (d Diagnosis) Text(advice Advice) string {
	var b strings.Builder
	if d.main.Blocked() {
		b.WriteString(d.main.Explain(advice))
	} else {
		fmt.Fprintf(&b, "Nothing keeps %s from the simulator.\n", d.main.Package)
	}
	for i, hazard := range d.Hazards {
		if i == 0 || d.Hazards[i-1].Import != hazard.Import {
			fmt.Fprintf(&b, "\n%s\n%s is imported by:\n", hazards[hazard.Import], hazard.Import)
		}
		fmt.Fprintf(&b, "  %s\n", strings.Join(hazard.Chain, " -> "))
	}
	if len(d.Differences) > 0 {
		b.WriteString("\nThese packages have other files than in a build for linux/arm64:\n")
	}
	for _, difference := range d.Differences {
		fmt.Fprintf(&b, "  %s, from its %s files\n", difference.Package, difference.Target)
		if len(difference.Omitted) > 0 {
			fmt.Fprintf(&b, "    without %s\n", strings.Join(difference.Omitted, " "))
		}
		if len(difference.Added) > 0 {
			fmt.Fprintf(&b, "    with %s\n", strings.Join(difference.Added, " "))
		}
	}
	return b.String()
}
