// Package scaffold is the command that writes a first test for an existing go_binary.
package scaffold

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// directory is the package that init makes, under that of the binary.
const directory = "simtest"

const maxBuildFileBytes = 16 << 20

//go:embed templates
var templates embed.FS

// service is what the templates know. Its strings hold nothing that Go, jsonnet or Starlark would need escaped.
type service struct {
	Package, Name string
	// RulesGo is the name by which the module knows rules_go.
	RulesGo string
	Port    int
}

// Label is the binary's, in its shortest form.
func (s service) Label() string {
	if path.Base(s.Package) == s.Name {
		return "//" + s.Package
	}
	return "//" + s.Package + ":" + s.Name
}

// Command is "seedfall init".
func Command() *cobra.Command {
	var port int
	cmd := &cobra.Command{
		Use:   "init LABEL",
		Short: "Write a first config, workload and test for a go_binary",
		Long: "Writes a config, a workload and a BUILD.bazel for a go_binary that serves TCP.\n" +
			"They go in a new directory, " + directory + ", in the binary's package. No other file changes.",
		Example:           "  bazel run @seedfall -- init //svc/server\n  bazel run @seedfall -- init //cmd:kv --port 6379",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if port < 1 || port > math.MaxUint16 {
				return status.Badf("--port must be from 1 to %d", math.MaxUint16)
			}
			root, err := workspace()
			if err != nil {
				return err
			}
			s, err := find(root, args[0])
			if err != nil {
				return status.Badf("%s: %w", text.Quote(args[0]), err)
			}
			s.Port = port
			return s.write(root, cmd.OutOrStdout())
		},
	}
	cmd.Flags().IntVar(&port, "port", 8080, "the `PORT` on which the binary listens")
	return cmd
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

func (s service) write(root string, out io.Writer) error {
	pkg := path.Join(s.Package, directory)
	dir := filepath.Join(root, pkg)
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return status.Badf("%s exists already; move it away to start afresh", pkg)
	} else if err != nil {
		return err
	}
	for _, name := range []string{"BUILD.bazel", "main.go", "sim.seedfall.jsonnet"} {
		var content bytes.Buffer
		err := template.Must(template.ParseFS(templates, "templates/"+name+".tmpl")).Execute(&content, s)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), content.Bytes(), 0o666)
		}
		if err != nil {
			return errors.Join(err, os.RemoveAll(dir))
		}
	}
	_, err := fmt.Fprintf(out, "Wrote %[1]s/sim.seedfall.jsonnet  the world: give the server its arguments here\n"+
		"      %[1]s/main.go               the workload: check the server's promises here\n"+
		"      %[1]s/BUILD.bazel\n\n  bazel test //%[1]s:sim_seedfall_test\n", pkg)
	return err
}
