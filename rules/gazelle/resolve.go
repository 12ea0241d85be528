package gazelle

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/config"
	"github.com/bazelbuild/bazel-gazelle/label"
	"github.com/bazelbuild/bazel-gazelle/repo"
	"github.com/bazelbuild/bazel-gazelle/resolve"
	"github.com/bazelbuild/bazel-gazelle/rule"
)

func (e *extension) Resolve(c *config.Config, _ *resolve.RuleIndex, _ *repo.RemoteCache, r *rule.Rule, imports any, from label.Label) {
	p := imports.(pending)
	spell := func(l label.Label) string { return l.Rel("", from.Pkg).String() }
	var deps []string
	for _, file := range p.imports {
		l, ok := override(c, file)
		if !ok {
			l = provider(c, file, from.Pkg)
		}
		deps = append(deps, spell(l))
	}
	if slices.Sort(deps); len(deps) > 0 {
		r.SetAttr("deps", slices.Compact(deps))
	}

	// Gazelle cannot merge a plain dict, so it is set in place.
	r = cmp.Or(p.existing, r)
	if r.ShouldKeep() || keeps(r, "binaries") {
		return
	}
	binaries, whole := map[string]string{}, true
	for _, name := range p.binaries {
		if name == "test" && r.Attr("test") != nil {
			continue
		}
		l, err := e.binary(c, name, from.Pkg)
		if err != nil {
			log.Printf("%s: binary %q: %v; add the line `# gazelle:resolve seedfall %s LABEL`", p.file, name, err, name)
			whole = false
			continue
		}
		binaries[name] = spell(l)
	}
	switch {
	case !whole && r.Attr("binaries") != nil: // What the user wrote is better than a part.
	case len(binaries) == 0:
		r.DelAttr("binaries")
	default:
		r.SetAttr("binaries", binaries)
	}
}

// keeps reports whether an attribute has a keep comment. Only rules and expressions can be asked, so it lends its comments to one.
func keeps(r *rule.Rule, key string) bool {
	comments := r.AttrComments(key)
	if comments == nil {
		return false
	}
	probe := rule.ExprFromValue("")
	*probe.Comment() = *comments
	return rule.ShouldKeep(probe)
}

func override(c *config.Config, name string) (label.Label, bool) {
	return resolve.FindRuleWithOverride(c, resolve.ImportSpec{Lang: languageName, Imp: name}, languageName)
}

// binary finds the program of a name in the smallest directory around a package that has any.
func (e *extension) binary(c *config.Config, name, pkg string) (label.Label, error) {
	if l, ok := override(c, name); ok {
		return l, nil
	}
	packages := slices.Sorted(maps.Keys(e.binaries))
	for _, dir := range ancestors(pkg) {
		var found []label.Label
		for _, other := range packages {
			if slices.Contains(e.binaries[other], name) && slices.Contains(ancestors(other), dir) {
				found = append(found, label.New("", other, name))
			}
		}
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return label.NoLabel, fmt.Errorf("it could be any of %v", found)
		}
	}
	return label.NoLabel, errors.New("no go_binary or seedfall_image has that name")
}

// ancestors lists a directory and those above it, up to the root, "".
func ancestors(dir string) (all []string) {
	for ; dir != "" && dir != "."; dir = path.Dir(dir) {
		all = append(all, dir)
	}
	return append(all, "")
}

// provider is the label by which a package gets a file: a filegroup of another package that lists it, or else the file.
func provider(c *config.Config, file, from string) label.Label {
	for _, pkg := range ancestors(path.Dir(file)) {
		name := strings.TrimPrefix(file, pkg+"/")
		if pkg == from {
			return label.New("", pkg, name)
		}
		for _, base := range c.ValidBuildFileNames {
			build, err := rule.LoadFile(filepath.Join(c.RepoRoot, pkg, base), pkg)
			if err != nil {
				continue
			}
			for _, r := range build.Rules {
				if srcs := r.AttrStrings("srcs"); r.Kind() == "filegroup" && (slices.Contains(srcs, name) || slices.Contains(srcs, ":"+name)) {
					return label.New("", pkg, r.Name())
				}
			}
			return label.New("", pkg, name)
		}
	}
	return label.New("", "", file)
}

func exists(dir, file string) bool {
	_, err := os.Stat(filepath.Join(dir, file))
	return err == nil
}
