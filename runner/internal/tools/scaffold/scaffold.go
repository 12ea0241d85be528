// Package scaffold is the command that writes a first test for an existing program.
package scaffold

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/runner/internal/status"
)

// Directory is the package that init makes, under that of the program. Config is its config's name.
const Directory, Config = "simtest", "sim.seedfall.jsonnet"

//go:embed templates
var templates embed.FS

// Project is a program that a front end has found.
type Project struct {
	// Root is the directory that paths start from, and Package the program's below it, with forward slashes.
	Root, Package string
	// Label names the program, in a comment.
	Label string
	// Files are the front end's own, by name.
	Files map[string][]byte
	// Command runs the new test.
	Command string
}

// Frontend finds programs for init.
type Frontend struct {
	// Accepts reports whether an argument is meant for it.
	Accepts func(argument string) bool
	Find    func(cmd *cobra.Command, argument string) (Project, error)
	// Usage says what its argument is, and Examples has commands.
	Usage    string
	Examples []string
}

// Command is "seedfall init". The last front end gets every argument that no other accepts.
func Command(frontends ...Frontend) *cobra.Command {
	var port int
	var usages, examples []string
	for _, f := range frontends {
		usages, examples = append(usages, f.Usage), append(examples, f.Examples...)
	}
	cmd := &cobra.Command{
		Use:   "init PROGRAM",
		Short: "Write a first config and workload for a server",
		Long: "Writes a config and a workload for a program that serves TCP. They go in a new directory, " + Directory +
			", in the program's package.\nNo other file changes. PROGRAM is " + strings.Join(usages, ", or ") + ".",
		Example:           "  " + strings.Join(examples, "\n  "),
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if port < 1 || port > math.MaxUint16 {
				return status.Badf("--port must be from 1 to %d", math.MaxUint16)
			}
			chosen := 0
			for chosen < len(frontends)-1 && !frontends[chosen].Accepts(args[0]) {
				chosen++
			}
			p, err := frontends[chosen].Find(cmd, args[0])
			if err != nil {
				return err
			}
			return p.write(port, cmd.OutOrStdout())
		},
	}
	cmd.Flags().IntVar(&port, "port", 8080, "the `PORT` on which the program listens")
	return cmd
}

func (p Project) write(port int, out io.Writer) error {
	files := map[string][]byte{}
	maps.Copy(files, p.Files)
	for _, name := range []string{"main.go", Config} {
		var content bytes.Buffer
		if err := template.Must(template.ParseFS(templates, "templates/"+name+".tmpl")).Execute(&content, struct {
			Label string
			Port  int
		}{p.Label, port}); err != nil {
			return err
		}
		files[name] = content.Bytes()
	}
	pkg := path.Join(p.Package, Directory)
	dir := filepath.Join(p.Root, pkg)
	if err := os.Mkdir(dir, 0o777); errors.Is(err, fs.ErrExist) {
		return status.Badf("%s exists already; move it away to start afresh", pkg)
	} else if err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o666); err != nil {
			return errors.Join(err, os.RemoveAll(dir))
		}
	}
	said := fmt.Sprintf("Wrote %[1]s/%[2]s  the world: give the server its arguments here\n"+
		"      %[1]s/main.go               the workload: check the server's promises here\n", pkg, Config)
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		said += "      " + path.Join(pkg, name) + "\n"
	}
	_, err := fmt.Fprintf(out, "%s\n  %s\n", said, p.Command)
	return err
}
