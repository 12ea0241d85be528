// Package gazelle is a gazelle extension that keeps a seedfall_test for each NAME.seedfall.jsonnet. See docs/rules.md.
package gazelle

import (
	"cmp"
	"fmt"
	"log"
	"path"
	"slices"
	"strings"

	"github.com/bazelbuild/bazel-gazelle/config"
	"github.com/bazelbuild/bazel-gazelle/language"
	"github.com/bazelbuild/bazel-gazelle/rule"
)

const (
	languageName = "seedfall"
	kind         = "seedfall_test"
	suffix       = ".seedfall.jsonnet"
)

type extension struct {
	language.BaseLang
	// binaries has the names of each package's go_binary and seedfall_image targets, which gazelle's own index leaves out.
	binaries map[string][]string
}

// NewLanguage is what gazelle_binary calls.
func NewLanguage() language.Language { return &extension{binaries: map[string][]string{}} }

func (*extension) Name() string { return languageName }

func (*extension) Kinds() map[string]rule.KindInfo {
	return map[string]rule.KindInfo{kind: {
		NonEmptyAttrs:  map[string]bool{"config": true},
		MergeableAttrs: map[string]bool{"config": true},
		ResolveAttrs:   map[string]bool{"deps": true},
	}}
}

func (*extension) ApparentLoads(apparent func(module string) string) []rule.LoadInfo {
	return []rule.LoadInfo{{Name: "@" + cmp.Or(apparent("seedfall"), "seedfall") + "//rules:defs.bzl", Symbols: []string{kind}}}
}

// Configure sees the packages that are only indexed, too.
func (e *extension) Configure(c *config.Config, rel string, f *rule.File) {
	if f != nil {
		e.noteBinaries(c, rel, f.Rules)
	}
}

func (e *extension) noteBinaries(c *config.Config, rel string, rules []*rule.Rule) {
	for _, r := range rules {
		if is(c, r, "go_binary") || is(c, r, "seedfall_image") {
			e.binaries[rel] = append(e.binaries[rel], r.Name())
		}
	}
}

// is reports whether a rule is of a kind, or of a macro that stands for it.
func is(c *config.Config, r *rule.Rule, kind string) bool {
	return r.Kind() == kind || r.Kind() == c.KindMap[kind].KindName || c.AliasMap[r.Kind()] == kind
}

// pending is a generated rule's work for Resolve.
type pending struct {
	needs
	file string
	// existing is the rule in the BUILD file, if there is one.
	existing *rule.Rule
}

func (e *extension) GenerateRules(args language.GenerateArgs) (result language.GenerateResult) {
	var rules []*rule.Rule
	if args.File != nil {
		rules = args.File.Rules
	}
	// A generated go_binary takes the name of one that is there.
	if !slices.ContainsFunc(rules, func(r *rule.Rule) bool { return is(args.Config, r, "go_binary") }) {
		e.noteBinaries(args.Config, args.Rel, args.OtherGen)
	}
	tests := map[string][]*rule.Rule{}
	for _, r := range rules {
		file := strings.TrimPrefix(r.AttrString("config"), ":")
		switch {
		case !is(args.Config, r, kind) || !strings.HasSuffix(file, suffix) || strings.ContainsAny(file, "/:"):
		case slices.Contains(args.RegularFiles, file):
			tests[file] = append(tests[file], r)
		case !slices.Contains(args.GenFiles, file) && !exists(args.Dir, file): // It may only be excluded.
			result.Empty = append(result.Empty, rule.NewRule(kind, r.Name()))
		}
	}
	for _, file := range args.RegularFiles {
		stem, ok := strings.CutSuffix(file, suffix)
		if !ok {
			continue
		}
		where := path.Join(args.Rel, file)
		needs, err := evaluateInChild(args.Config.RepoRoot, where)
		if err != nil {
			log.Printf("%s: left alone: %v", where, err)
			continue
		}
		add := func(name string, existing *rule.Rule) {
			r := rule.NewRule(kind, name)
			r.SetAttr("config", file)
			setPins(r)
			result.Gen, result.Imports = append(result.Gen, r), append(result.Imports, pending{needs, where, existing})
		}
		for _, r := range tests[file] {
			add(r.Name(), r)
		}
		switch name := stem + "_" + kind; {
		case len(tests[file]) > 0:
		case slices.ContainsFunc(rules, func(r *rule.Rule) bool { return r.Name() == name }):
			log.Printf("%s: left alone: another target has the name %s", where, name)
		default:
			add(name, nil)
		}
	}
	return result
}

// setPins gives a rule the glob for the place where NAME.pin writes. An existing rule that has pins keeps its own.
func setPins(r *rule.Rule) {
	// Gazelle's own GlobValue has no allow_empty, so the expression is parsed.
	source := fmt.Appendf(nil, "x(pins = glob([%q], allow_empty = True))", path.Join("pins", r.Name(), "*.json"))
	if parsed, err := rule.LoadData("", "", source); err == nil { // Otherwise the name is none that Bazel accepts.
		r.SetAttr("pins", parsed.Rules[0].Attr("pins"))
	}
}
