// Package docs checks that the links of the manual, and the pages that source files name, lead somewhere.
package docs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fenced      = regexp.MustCompile("(?ms)^```.*?^```")
	codeSpan    = regexp.MustCompile("`[^`]*`")
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*?)\r?$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	// A letter and a slash before "docs/" would make it part of another path, such as a URL.
	pageInSource = regexp.MustCompile(`(?:^|[^\w/]|\.\./)(docs/[\w-]+\.md(?:#[\w-]+)?)`)

	sourceExtensions = []string{".go", ".bzl", ".bazel", ".tmpl", ".jsonnet", ".libsonnet", ".js", ".html", ".yml", ".md", ""}
)

// anchors returns the names that GitHub gives to the headings of a page.
func anchors(page string) (names []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(page, ""), -1) {
		name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s-%d", name, seen[name]-1)
		}
		names = append(names, name)
	}
	return names
}

// targets returns what a file refers to, as paths from the root that may end in an anchor.
func targets(name, text string) (found []string) {
	for _, match := range pageInSource.FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	if path.Ext(name) == ".md" {
		prose := codeSpan.ReplaceAllString(fenced.ReplaceAllString(text, ""), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			switch target := match[1]; {
			case strings.HasPrefix(target, "#"):
				found = append(found, name+target)
			case !strings.Contains(target, ":"):
				found = append(found, path.Join(path.Dir(name), target))
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func resolves(root fs.FS, target string) bool {
	file, anchor, hasAnchor := strings.Cut(target, "#")
	if !hasAnchor {
		_, err := fs.Stat(root, file)
		return err == nil
	}
	page, err := fs.ReadFile(root, file)
	return err == nil && slices.Contains(anchors(string(page)), anchor)
}

// brokenLinks returns "FILE: TARGET" for each reference under root that leads nowhere.
func brokenLinks(root fs.FS) (broken []string, err error) {
	err = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || name == "tools/docs"): // This file names missing pages on purpose.
			return fs.SkipDir
		case !entry.Type().IsRegular() || !slices.Contains(sourceExtensions, path.Ext(name)):
			return nil
		}
		text, err := fs.ReadFile(root, name)
		if strings.Contains(string(text), ".md") || path.Ext(name) == ".md" {
			for _, target := range targets(name, string(text)) {
				if !resolves(root, target) {
					broken = append(broken, name+": "+target)
				}
			}
		}
		return err
	})
	return broken, err
}

func TestEveryLinkResolves(t *testing.T) {
	broken, err := brokenLinks(os.DirFS("../.."))
	if err != nil {
		t.Fatal(err)
	}
	for _, reference := range broken {
		t.Errorf("%s does not exist", reference)
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	root := os.DirFS("../..")
	readme, readErr := fs.ReadFile(root, "README.md")
	pages, globErr := fs.Glob(root, "docs/*.md")
	if err := errors.Join(readErr, globErr); err != nil || len(pages) == 0 {
		t.Fatalf("found %d pages: %v", len(pages), err)
	}
	for _, page := range pages {
		if !strings.Contains(string(readme), "]("+page+") |") {
			t.Errorf("the README's table of pages lacks %s", page)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	root := fstest.MapFS{}
	for name, text := range map[string]string{
		"README.md": "[a](docs/a.md#2-the-go_test) [b](docs/a.md#twice-1) [c](docs/gone.md) [d](https://example.com/docs/d.md)",
		"docs/a.md": "## 2. The `go_test`\n## Twice\n## Twice\n```sh\n# comment\n[e](e.md)\n```\n`f[0](x)` [g](#comment) [h](../sim) [i](i.png)",
		"sim/a.go":  `// See docs/a.md#twice, docs/a.md#never and "../docs/moved.md".`,
	} {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	want := []string{
		"README.md: docs/gone.md",
		"docs/a.md: docs/a.md#comment", "docs/a.md: docs/i.png",
		"sim/a.go: docs/a.md#never", "sim/a.go: docs/moved.md",
	}
	if got, err := brokenLinks(root); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}
