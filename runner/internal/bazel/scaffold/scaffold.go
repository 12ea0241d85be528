// Package scaffold finds a go_binary for the command init, and gives its new test a BUILD file.
package scaffold

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/scaffold"
)

const maxBuildFileBytes = 16 << 20

//go:embed BUILD.bazel.tmpl
var buildFile string

// service is what the template knows. Its strings hold nothing that Go or Starlark would need escaped.
type service struct {
	Package, Name string
	// RulesGo is the name by which the module knows rules_go.
	RulesGo string
}

// Label is the binary's, in its shortest form.
func (s service) Label() string {
	if path.Base(s.Package) == s.Name {
		return "//" + s.Package
	}
	return "//" + s.Package + ":" + s.Name
}

// Init is the front end.
var Init = scaffold.Frontend{
	Find:     findProject,
	Usage:    "the label of a go_binary, which also gets a BUILD.bazel",
	Examples: []string{"bazel run @seedfall -- init //svc/server", "bazel run @seedfall -- init //cmd:kv --port 6379"},
}

func findProject(_ *cobra.Command, label string) (p scaffold.Project, err error) {
	root, err := workspace()
	if err != nil {
		return p, err
	}
	s, err := find(root, label)
	if err != nil {
		return p, status.Badf("%s: %w", text.Quote(label), err)
	}
	var build bytes.Buffer
	err = template.Must(template.New("").Parse(buildFile)).Execute(&build, s)
	return scaffold.Project{
		Root: root, Package: s.Package, Label: s.Label(), Files: map[string][]byte{"BUILD.bazel": build.Bytes()},
		Command: "bazel test //" + path.Join(s.Package, scaffold.Directory) + ":sim_seedfall_test",
	}, err
}

func workspace() (string, error) {
	if dir := os.Getenv("BUILD_WORKSPACE_DIRECTORY"); dir != "" {
		return dir, nil
	}
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "MODULE.bazel")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", status.Badf("there is no MODULE.bazel here or above; run init in your repository")
		}
		dir = filepath.Dir(dir)
	}
}

var (
	labelPattern   = regexp.MustCompile(`^@{0,2}//([\w.+/-]*)(?::([\w.+-]+))?$`)
	rulesGoPattern = regexp.MustCompile(`["'](@[\w.-]+)//go:def\.bzl["']`)
)

// find looks up the go_binary with a label. It reads the BUILD file as text, since Bazel is busy running this command
// and cannot answer a query.
func find(root, label string) (service, error) {
	parts := labelPattern.FindStringSubmatch(label)
	if parts == nil || parts[1]+parts[2] == "" || parts[1] != "" && !fs.ValidPath(parts[1]) {
		return service{}, errors.New("want the whole label of a go_binary in this repository, such as //svc/server or //cmd:kv")
	}
	s := service{Package: parts[1], Name: cmp.Or(parts[2], path.Base(parts[1])), RulesGo: "@rules_go"}
	for _, name := range []string{"BUILD.bazel", "BUILD"} {
		name = path.Join(s.Package, name)
		build, err := text.ReadFile(filepath.Join(root, name), maxBuildFileBytes)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return s, fmt.Errorf("%s: %w", name, err)
		case !strings.Contains(build, `"`+s.Name+`"`) && !strings.Contains(build, "'"+s.Name+"'"):
			return s, fmt.Errorf("%s names no target %q", name, s.Name)
		}
		if load := rulesGoPattern.FindStringSubmatch(build); load != nil {
			s.RulesGo = load[1]
		}
		return s, nil
	}
	return s, fmt.Errorf("//%s has no BUILD file", s.Package)
}
