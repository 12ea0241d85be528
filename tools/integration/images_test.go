//go:build integration

package integration

import (
	"os/exec"
	"runtime"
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
}
