//go:build integration

package integration

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// testImages runs each example on a real database that must fail.
func testImages(t *testing.T) {
	if _, err := exec.LookPath("apt-get"); err != nil || runtime.GOARCH != "amd64" {
		t.Skip("the examples' layers come from apt, for amd64")
	}
	failures := map[target]string{
		"databases:async_commit_test":  "acknowledged writes were lost",
		"databases:async_standby_test": "acknowledged writes were lost",
		"databases:everysec_test":      "acknowledged writes were lost",
		"databases:nofsync_test":       "acknowledged writes were lost",
		"databases:write_skew_test":    "G2",
		"orders:double_charge_test":    "an order is charged once",
		"orders:repeated_commit_test":  "an order is on a statement once",
		"orders:lost_update_test":      "a balance matches its charges",
		"orders:stale_cache_test":      "a statement has every earlier order",
	}
	var args []string
	for buggy := range failures {
		args = append(args, buggy.label())
	}
	e2e.test(t, testFailed, args...)
	for buggy, want := range failures {
		wantText(t, e2e.read(t, "bazel-testlogs/"+buggy.path()+"/test.log"), "FAIL  ", want)
	}
	wantFailureShown(t, e2e.read(t, "bazel-testlogs/orders/double_charge_test/test.log"), "docs/services.md")
	wantText(t, e2e.read(t, "bazel-testlogs/orders/seedfall_test/test.log"), "PASS  pin ")
	t.Run("requests", testRequestsAgreeWithDatabases)
}

// testRequestsAgreeWithDatabases compares requests with PostgreSQL's log and Redis's append-only file. A server must have
// each that it answered, and none that it never read.
func testRequestsAgreeWithDatabases(t *testing.T) {
	for _, seed := range []string{"1", "2"} {
		disks := filepath.Join(t.TempDir(), "disks")
		replay := func(args ...string) string {
			return e2e.bazel(t, success, append([]string{"run", "//orders:logged_test.replay", "--", "--seed", seed}, args...)...).stdout
		}
		requests, log := replay("--requests", "--export", disks), replay("--node", "db", "--kind", "log")
		appended := string(must(os.ReadFile(must(filepath.Glob(filepath.Join(disks, "cache/live/data/appendonlydir/*.incr.aof")))[0])))
		for _, c := range []struct{ request, record, records string }{
			{`-> db +(BEGIN|COMMIT|ROLLBACK|SELECT|INSERT|UPDATE|DELETE)\b`, `(?i)LOG:  (?:statement|execute \S+): (BEGIN|COMMIT|ROLLBACK|SELECT|INSERT|UPDATE|DELETE)\b`, log},
			{`-> db +DELETE .* > \('(o[\d-]+)'\)`, `(?i)DETAIL:  parameters: \$1 = '(o[\d-]+)'\n`, log},
			{`-> cache +SET (c\d@\d+) `, `(?i)SET\r\n\$\d+\r\n(c\d@\d+)\r\n`, appended},
		} {
			least, most, recorded := map[string]int{}, map[string]int{}, map[string]int{}
			for _, match := range regexp.MustCompile(`(?m)^.*`+c.request+`.*$`).FindAllStringSubmatch(requests, -1) {
				key := strings.ToUpper(match[1])
				if !strings.Contains(match[0], ": never read") {
					most[key]++
				}
				if !regexp.MustCompile(`never read|never answered|under way|FATAL|ERROR|LOADING`).MatchString(match[0]) {
					least[key]++
				}
			}
			for _, match := range regexp.MustCompile(c.record).FindAllStringSubmatch(c.records, -1) {
				recorded[strings.ToUpper(match[1])]++
			}
			for _, key := range slices.Concat(slices.Collect(maps.Keys(most)), slices.Collect(maps.Keys(recorded))) {
				if recorded[key] < least[key] || recorded[key] > most[key] {
					t.Errorf("seed %s: the server has %s %d times, and the wire from %d to %d", seed, key, recorded[key], least[key], most[key])
				}
			}
			if len(least) < 5 {
				t.Errorf("seed %s has too few of %s: %v", seed, c.request, least)
			}
		}
	}
}
