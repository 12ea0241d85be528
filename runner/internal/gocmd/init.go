package gocmd

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/scaffold"
)

// Init finds a main package for the command init.
var Init = scaffold.Frontend{
	Accepts: func(argument string) bool {
		first, _, _ := strings.Cut(filepath.ToSlash(argument), "/")
		return first == "." || first == ".."
	},
	Find:     findProject,
	Usage:    "the directory of a main package, starting with a dot",
	Examples: []string{"seedfall init ./cmd/server"},
}

func findProject(cmd *cobra.Command, dir string) (p scaffold.Project, err error) {
	w, err := openWorkspace(cmd.Context(), &flags{}, "", cmd.ErrOrStderr())
	if err != nil {
		return p, err
	}
	defer w.close()
	main, err := w.builder.Main(cmd.Context(), dir)
	if err != nil {
		return p, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return p, status.Badf("%s is not a directory", text.Quote(dir))
	}
	server := strings.TrimSuffix(filepath.ToSlash(dir), "/")
	workload := server + "/" + scaffold.Directory
	return scaffold.Project{
		Root: ".", Package: server, Label: main.ImportPath,
		Command: strings.Join([]string{
			Runner, "test --config", text.Shell(path.Join(workload, scaffold.Config)),
			"--binary", text.Shell("server=" + server), "--binary", text.Shell("workload=" + workload),
		}, " "),
	}, nil
}
