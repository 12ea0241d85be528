package compat

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
)

// ReportVersion is the version of a Report as JSON.
const ReportVersion = 1

// Report says which files a package was compiled from, and why not from others.
type Report struct {
	Version int    `json:"version"`
	Package string `json:"package"`
	// Target is empty if the package is blocked or has no files.
	Target string `json:"target,omitempty"`
	// Rejected are the targets that were tried before it. One with the same files as an earlier one is not tried.
	Rejected []Attempt `json:"rejected,omitempty"`
	// Causes, for a blocked package, are all the packages that block it, which may include itself.
	Causes []Cause `json:"causes,omitempty"`
	// Imports are those of the chosen files, or of the first that were tried.
	Imports []string `json:"imports,omitempty"`
	// Varies is whether what the package declares may depend on the platform.
	Varies bool `json:"varies,omitempty"`
	// Omitted and Added name the files by which it differs from a build for linux/arm64.
	Omitted []string `json:"omitted,omitempty"`
	Added   []string `json:"added,omitempty"`
}

// ReadReport reads a Report that is stored as JSON.
func ReadReport(path string) (r Report, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(text, &r); err != nil {
		return r, fmt.Errorf("%s: %w", path, err)
	}
	return r, nil
}

// Blocked reports whether the package cannot be part of a guest.
func (r Report) Blocked() bool { return len(r.Causes) > 0 }

// Attempt is a target that was tried, and whose files do not compile.
type Attempt struct {
	Target   string    `json:"target"`
	Blockers []Blocker `json:"blockers"`
}

// Blocker is one reason why the files of a target do not compile.
type Blocker struct {
	Kind Kind   `json:"kind"`
	Pos  string `json:"pos"`
	// Text is a message, or for Import the import path.
	Text string `json:"text"`
}

// Kind is a kind of Blocker.
type Kind string

// The kinds.
const (
	Assembly Kind = "assembly"
	Cgo      Kind = "cgo"
	Compile  Kind = "compile" // a syntax or type error, such as a missing symbol
	Import   Kind = "import"  // of a blocked package
)

// Cause is a package that is blocked by its own files.
type Cause struct {
	// Chain is a path of imports that ends at the package.
	Chain    []string  `json:"chain"`
	Attempts []Attempt `json:"attempts"`
}

func (c Cause) pkg() string { return c.Chain[len(c.Chain)-1] }

// causes gathers the causes of a package whose every attempt failed. Each appears once, however it is reached.
func causes(pkg Package, attempts []Attempt) []Cause {
	var own, inherited []Cause
	seen := map[string]bool{}
	for _, attempt := range attempts {
		for _, blocker := range attempt.Blockers {
			if blocker.Kind != Import {
				own = []Cause{{Chain: []string{pkg.ImportPath}, Attempts: attempts}}
				continue
			}
			for _, cause := range pkg.Deps[blocker.Text].Report.Causes {
				if !seen[cause.pkg()] {
					seen[cause.pkg()] = true
					cause.Chain = slices.Concat([]string{pkg.ImportPath}, cause.Chain)
					inherited = append(inherited, cause)
				}
			}
		}
	}
	return append(own, inherited...)
}

// shownBlockers bounds the lines for one attempt: one missing file can leave hundreds of symbols undefined.
const shownBlockers = 5

// Advice completes the sentences of an explanation, in the words of a build system.
type Advice struct {
	// BuildTags follows "name it in", and StandIn "give the package a stand-in with".
	BuildTags, StandIn string
}

// RulesAdvice is that of the Bazel rules.
var RulesAdvice = Advice{BuildTags: "the go_binary's gotags", StandIn: "seedfall_compat"}

// Explain tells a user why a blocked package does not build.
func (r Report) Explain(advice Advice) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s cannot be built for the simulator.\n", r.Package)
	foreign := false
	for _, cause := range r.Causes {
		fmt.Fprintf(&b, "\n%s does not compile\n", cause.pkg())
		if len(cause.Chain) > 1 {
			fmt.Fprintf(&b, "  imported through %s\n", strings.Join(cause.Chain[:len(cause.Chain)-1], " -> "))
		}
		for _, attempt := range cause.Attempts {
			fmt.Fprintf(&b, "  from its %s files:\n", attempt.Target)
			for _, blocker := range attempt.Blockers[:min(len(attempt.Blockers), shownBlockers)] {
				foreign = foreign || blocker.Kind == Assembly || blocker.Kind == Cgo
				fmt.Fprintf(&b, "    %s\n", blocker)
			}
			if more := len(attempt.Blockers) - shownBlockers; more > 0 {
				fmt.Fprintf(&b, "    and %d more\n", more)
			}
		}
	}
	if foreign {
		fmt.Fprintf(&b, "\nA guest runs only Go, with no cgo or assembly. If a package has a build tag for that, name it in %s.\n", advice.BuildTags)
	}
	fmt.Fprintf(&b, "\nUnless that is a mistake in the code, drop the import or give the package a stand-in with %s.\n", advice.StandIn)
	return b.String()
}

func (b Blocker) String() string {
	if b.Kind == Import {
		return fmt.Sprintf("%s: imports %s, which does not compile", b.Pos, b.Text)
	}
	return b.Pos + ": " + b.Text
}

// compare fills in Omitted and Added: how the chosen files differ from those of a plain build for linux/arm64, with
// cgo.
func (r *Report) compare(pkg Package, files []*file) error {
	plain := Target{OS: linuxARM64.OS, Arch: linuxARM64.Arch, Tags: []string{"cgo"}}
	shipped := map[string]bool{}
	for _, src := range pkg.Sources {
		match, err := plain.matches(src, pkg.Tags)
		if err != nil {
			return err
		}
		shipped[src.Name] = match
		// A test is declared with its package, but may be compiled apart from it.
		if match && (isGo(src) || isAssembly(src)) && pkg.Part != ExternalTest && !strings.HasSuffix(src.Path, "_test.go") &&
			!slices.ContainsFunc(files, func(f *file) bool { return f.Name == src.Name }) {
			r.Omitted = append(r.Omitted, path.Base(src.Name))
		}
	}
	for _, f := range files {
		if !shipped[f.Name] {
			r.Added = append(r.Added, path.Base(f.Name))
		}
	}
	return nil
}
