package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/runner/internal/status"
)

// TestPublicHistories checks other projects' histories against their own verdicts. SEEDFALL_HISTORIES names a directory
// whose expected.tsv has a header, and then the columns file, model, consistency (or -) and valid. Once it is set, a
// directory that has no histories is a failure.
func TestPublicHistories(t *testing.T) {
	dir, asked := os.LookupEnv("SEEDFALL_HISTORIES")
	if !asked {
		t.Skip("SEEDFALL_HISTORIES is not set")
	}
	table, err := os.ReadFile(filepath.Join(dir, "expected.tsv"))
	if err != nil {
		t.Fatalf("SEEDFALL_HISTORIES is %q: %v", dir, err)
	}
	rows := strings.Split(strings.TrimSpace(string(table)), "\n")[1:]
	if len(rows) == 0 {
		t.Fatalf("expected.tsv in %s lists no history", dir)
	}
	for i, row := range rows {
		cells := strings.Fields(row)
		if len(cells) < 4 || cells[3] != "true" && cells[3] != "false" {
			t.Fatalf("expected.tsv:%d: want a file, a model, a consistency, and true or false; got %q", i+2, row)
		}
		t.Run(cells[0], func(t *testing.T) {
			args := []string{"--model", cells[1], filepath.Join(dir, cells[0])}
			if cells[2] != "-" {
				args = append(args, "--consistency", cells[2])
			}
			want := status.Failure
			if cells[3] == "true" {
				want = status.Pass
			}
			if stdout, stderr, code := run("", args...); code != want {
				t.Errorf("status %d, want %d\n%s%s", code, want, stdout, stderr)
			}
		})
	}
}
