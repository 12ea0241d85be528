package bazel

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// coverageFile is what a test leaves in COVERAGE_DIR.
const coverageFile = "seedfall.dat"

// IsCoverageMerge reports whether Bazel has started the runner as a test's _lcov_merger, which can have no subcommand.
func IsCoverageMerge(args []string) bool {
	return len(args) > 0 && strings.HasPrefix(args[0], "--coverage_dir=")
}

// CoverageMergeCommand hands Bazel the file that the test left. Bazel's own merger needs Java, and drops the files of guests, which it
// takes to be uninstrumented.
func CoverageMergeCommand() *cobra.Command {
	var dir, out string
	cmd := &cobra.Command{
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(*cobra.Command, []string) error {
			content, err := os.ReadFile(filepath.Join(dir, coverageFile))
			if err != nil && !errors.Is(err, fs.ErrNotExist) { // A test may end before it writes any.
				return err
			}
			return os.WriteFile(out, content, 0o666)
		},
	}
	cmd.Flags().StringVar(&dir, "coverage_dir", "", "the test's COVERAGE_DIR")
	cmd.Flags().StringVar(&out, "output_file", "", "its coverage.dat")
	return cmd
}
