package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
)

func TestDoctor(t *testing.T) {
	const (
		healthy = `{"version": 1, "package": "a.b/main\u001b"}`
		blocked = `{"version": 1, "package": "a.b/main", "causes": [{"chain": ["a.b/main", "a.b/c"]}]}`
	)
	for _, c := range []struct {
		report, flag, want string
		err                error
	}{
		{healthy, "--json=false", "server\n  Nothing keeps a.b/main", nil},
		{blocked, "--json=false", "  a.b/c does not compile\n    imported through a.b/main\n", status.NoAnswer},
		{healthy, "--json", `{"version":1,"binaries":{"server":{"blockers":[],"hazards":[],"differences":[]}}}`, nil},
	} {
		path := filepath.Join(t.TempDir(), "report")
		if err := os.WriteFile(path, []byte(c.report), 0o644); err != nil {
			t.Fatal(err)
		}
		var out strings.Builder
		cmd := Command(&manifest.Manifest{Reports: map[string][]string{"server": {path}}})
		cmd.SilenceErrors, cmd.SilenceUsage = true, true
		cmd.SetOut(&out)
		cmd.SetArgs([]string{c.flag})
		if err := cmd.Execute(); !errors.Is(err, c.err) || !strings.Contains(out.String(), c.want) || strings.Contains(out.String(), "\x1b") {
			t.Errorf("got %v and %q, want %v and %q", err, out.String(), c.err, c.want)
		}
	}
}
