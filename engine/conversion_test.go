package engine_test

import (
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine/trace"
)

// Go leaves these results to the implementation. docs/compatibility.md compares them with those of amd64 and arm64.
func TestFloatsThatDoNotFitAnInteger(t *testing.T) {
	_, events := newScene(t, "convert").traced(1, nil)
	var got []string
	for _, e := range events {
		if e.Kind == trace.Log {
			got = append(got, e.Text)
		}
	}
	// Each line is a float, and then that as int64, uint64, int32, uint32, int16 and uint8.
	const want = `1e+30 9223372036854775807 18446744073709551615 -1 4294967295 -1 255
-1e+30 -9223372036854775808 0 0 0 0 0
+Inf 9223372036854775807 18446744073709551615 -1 4294967295 -1 255
NaN 0 0 0 0 0 0
-1 -1 0 -1 4294967295 -1 255
3e+09 3000000000 3000000000 -1294967296 3000000000 24064 0
5e+09 5000000000 5000000000 705032704 705032704 -3584 0
300 300 300 300 300 300 44`
	if strings.Join(got, "\n") != want {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), want)
	}
}
