package engine

import "testing"

func TestRecoveredPanics(t *testing.T) {
	const none = "no panic"
	for line, want := range map[string]string{
		"2030/01/01 00:00:01 http: panic serving [fd00::1]:4000: boom: again":           "boom: again",
		`{"msg":"http2: panic serving 10.0.0.1:4000: boom\ngoroutine 7 [running]:\n"}`:  "boom",
		"\x1b[31m2030/01/01 00:00:01 [Recovery] 2030/01/01 - 00:00:01 panic recovered:": "",
		`{"level":"-","message":"[PANIC RECOVER] boom goroutine 7 [running]:\n"}`:       "boom",
		"no need to panic here: panic serving is off":                                   none,
		"PANIC  could not write to log file":                                            none,
	} {
		got, ok := recoveredPanic(line)
		if !ok {
			got = none
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}
