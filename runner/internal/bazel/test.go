package bazel

import (
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/tools/sweep"
)

// TestCommand is what the launcher of a test does: it judges the stored results.
func TestCommand(m *manifest.Manifest) *cobra.Command {
	return &cobra.Command{
		Use:   "seedfall_test",
		Short: "Judge the seeds of " + m.Label,
		Long:  "Judges the seeds of " + m.Label + ", which Bazel has run.\nTo run one seed: bazel run " + m.Label + ".replay -- --seed N",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return sweep.Judge(cmd.Context(), m, testOutputs(m.Label), cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
}

// testOutputs reads from a test's environment which files Bazel wants of it.
func testOutputs(label string) sweep.Outputs {
	out := sweep.Outputs{Dir: os.Getenv("TEST_UNDECLARED_OUTPUTS_DIR"), UserDir: outputsDir(label), JUnit: os.Getenv("XML_OUTPUT_FILE")}
	if dir := os.Getenv("COVERAGE_DIR"); dir != "" {
		out.Coverage = filepath.Join(dir, coverageFile)
	}
	if seconds, err := strconv.ParseInt(os.Getenv("TEST_TIMEOUT"), 10, 32); err == nil && seconds > 0 {
		out.Timeout = time.Duration(seconds) * time.Second
	}
	return out
}

// outputsDir is where Bazel leaves a test's outputs, from the root of the workspace.
func outputsDir(label string) string {
	repository, target, _ := strings.Cut(label, "//")
	if repository != "" {
		repository = path.Join("external", strings.TrimLeft(repository, "@"))
	}
	return path.Join("bazel-testlogs", repository, strings.Replace(target, ":", "/", 1), "test.outputs")
}
