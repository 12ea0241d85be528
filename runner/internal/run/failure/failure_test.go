package failure

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
)

func exit(message string) *engine.Result {
	return &engine.Result{Verdict: engine.Fail, Class: engine.Exit, Node: "db", Message: message}
}

func panicAt(where, value string) *engine.Result {
	return &engine.Result{Verdict: engine.Fail, Class: engine.Panic, Where: where, Message: "panic: " + value}
}

// loggers has the line that each logger prints, with a $ before what a test fills in.
var loggers = map[string]string{
	"log":           `2026/12/29 $TIME main.go:9: $MSG $N: $ERR`,
	"slog default":  `2026/12/29 $TIME ERROR $MSG err="$ERR" id=$N user="$USER"`,
	"slog text":     `time=2026-12-29T$TIMEZ level=ERROR source=logs/main.go:7 msg="$MSG" err="$ERR" id=$N user="$USER"`,
	"slog JSON":     `{"time":"2026-12-29T$TIMEZ","level":"ERROR","source":{"function":"main.main","file":"logs/main.go","line":6},"msg":"$MSG","err":"$ERR","id":$N,"user":"$USER"}`,
	"slog group":    `{"time":"2026-12-29T$TIMEZ","level":"ERROR","msg":"$MSG","request":{"user":"$USER","tags":[$N],"error":{"message":"$ERR"}}}`,
	"zap":           `{"level":"fatal","ts":1798538924.$N,"caller":"logs/main.go:10","msg":"$MSG","error":"$ERR","id":$N,"user":"$USER","stacktrace":"main.main\n\tlogs/main.go:10"}`,
	"zap console":   "2026-12-29T$TIMEZ\tFATAL\tlogs/main.go:11\t$MSG\t" + `{"error": "$ERR", "id": $N, "user": "$USER"}`,
	"zerolog":       `{"level":"fatal","error":"$ERR","id":$N,"user":"$USER","time":"2026-12-29T$TIMEZ","message":"$MSG"}`,
	"zerolog color": "\x1b[90m10:08AM\x1b[0m \x1b[31mFTL\x1b[0m \x1b[1m$MSG\x1b[0m \x1b[36merror=\x1b[0m\x1b[31m\x1b[1m\"$ERR\"\x1b[0m\x1b[0m \x1b[36mid=\x1b[0m$N \x1b[36muser=\x1b[0m\"$USER\"",
	"logrus":        `time="2026-12-29T$TIMEZ" level=fatal msg="$MSG" error="$ERR" id=$N user="$USER"`,
	"logrus color":  "\x1b[31mFATA\x1b[0m[000$N] $MSG          \x1b[31merror\x1b[0m=\"$ERR\" \x1b[31muser\x1b[0m=\"$USER\"",
	"logrus JSON":   `{"error":"$ERR","level":"fatal","msg":"$MSG","time":"2026-12-29T$TIMEZ","user":"$USER"}`,
	"klog":          `F1229 $TIME   $N main.go:21] $MSG: $ERR`,
	"klog pairs":    `E1229 $TIME   $N main.go:19] "$MSG" err="$ERR" id=$N user="$USER"`,
	"klog lines":    `E1229 $TIME   $N main.go:20] "$MSG" err=< first $ERR > id=$N user="$USER"`,
	"cut short":     `{"level":"fatal","msg":"$MSG","error":"$ERR","user":"$USER","body":"$USER`,
	"other keys":    `{"at":"$TIME","what":"$MSG","why":"$ERR","order_id":"$USER"}`,
}

func TestEveryLoggerIsGroupedByCause(t *testing.T) {
	for name, format := range loggers {
		for _, prefix := range []string{"", "checker: "} {
			line := func(message, err, time, n, user string) *engine.Result {
				return exit(prefix + strings.NewReplacer("$MSG", message, "$ERR", err, "$TIME", time, "$N", n, "$USER", user).Replace(format))
			}
			const message, err, time = "cannot reach redis", "dial tcp 10.0.0.2:6379: i/o timeout", "10:08:44.905958"
			first := line(message, err, time, "41", "ann lee")
			if other := line(message, "dial tcp 10.0.0.17:80: i/o timeout", "23:59:01", "7", "bob"); !Same(first, other) {
				t.Errorf("%s: one cause is split:\n%q\n%q", name, normalizedMessage(first), normalizedMessage(other))
			}
			for _, pair := range [][2]*engine.Result{
				{first, line("ledger is corrupt", err, time, "41", "ann lee")},
				{first, line(message, "permission denied", time, "41", "ann lee")},
				{line("corrupt", "EOF", time, "1", "bob"), line("unreachable", "EOF", time, "1", "bob")},
				{line("failed", "EOF", time, "1", "bob"), line("failed", "timeout", time, "1", "bob")},
			} {
				if Same(pair[0], pair[1]) {
					t.Errorf("%s: two causes are merged:\n%q\n%q", name, pair[0].Message, pair[1].Message)
				}
			}
			if later := line(message, err, "11:00:00.1", "41", "ann lee"); !SameDetails(first, later) {
				t.Errorf("%s: a timestamp is a detail of %q", name, withoutTimes(later.Message))
			}
			if brief := Brief(first.Message); !strings.Contains(brief, message) || !strings.Contains(brief, err) || strings.Contains(brief, "ann lee") {
				t.Errorf("%s: in brief, %q", name, brief)
			}
		}
	}
}

func TestPlainMessages(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"write k41 lost", "write k7 lost", true},
		{`key "apple" is stale`, `key "pear" is stale`, true},
		{"dial 10.0.0.2:80: timed out after 1.5s", "dial 10.0.0.11:8080: timed out after 1m20.3s", true},
		{"index out of range [5] with length 3", "index out of range [-1] with length 0", true},
		{"bad sum deadbeef at 0xc000123", "bad sum 0a1b2c3d at 0x10", true},
		{"lost 1, 2, 3", "lost 4", true},
		{"lost [k1 k2]", "lost [k9]", true},
		{"Sat Jan 31 23:59:59 2026 expired", "Sun Feb  1 00:00:00 2026 expired", true},
		{"expired at Sat, 31 Jan 2026 23:59:59 GMT", "expired at Sun, 01 Feb 2026 00:00:00 GMT", true},
		{"no session Zk-qPxW_aRtYbnLmQw", "no session 8fKq2LmZ-0aBcXyT7u", true},
		{"lost order_id=abc", "lost order_id=xyz", true},
		{"lost aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee", "lost 123e4567-e89b-12d3-a456-426614174000", true},
		{"write k41 lost", "write k41 applied twice", false},
		{`failed: "cannot reach redis"`, `failed: "ledger is corrupt"`, false},
		{"main.go:9: EOF", "main.go:31: EOF", false},
		{"mismatch balance=3", "mismatch count=3", false},
		{"bad state=leader", "bad state=stopped", false},
		{"got ErrHTTPSRequiredByTLS", "got ErrHTTPSRefusedByProxy", false},
		{`{"broken`, `{"other`, false},
	} {
		if Same(exit(c.a), exit(c.b)) != c.same {
			t.Errorf("%q and %q: want one cause to be %v, got %q and %q", c.a, c.b, c.same, normalizedMessage(exit(c.a)), normalizedMessage(exit(c.b)))
		}
	}
	other := exit("cache is full")
	if other.Node = "cache"; !Same(exit("db is full"), other) {
		t.Error("a node's own name splits a cause")
	}
}

func TestRandomIDsNeverSplitACause(t *testing.T) {
	for i := range 2000 {
		sum := sha256.Sum256([]byte(strconv.Itoa(i)))
		for _, id := range []string{hex.EncodeToString(sum[:4]), base32.StdEncoding.EncodeToString(sum[:])[:26]} {
			if !Same(exit("order 1 is lost"), exit("order "+id+" is lost")) {
				t.Fatalf("%s is taken for a word", id)
			}
		}
	}
}

func TestOnePanicAtOneLineIsOneFailure(t *testing.T) {
	apple, pear := panicAt("a.go:7", "no stock of apple"), panicAt("a.go:7", "no stock of pear")
	if !Same(apple, pear) || SameMessage(apple, pear) {
		t.Error("want one cause with two messages")
	}
	if Same(apple, panicAt("a.go:8", "no stock of apple")) || Same(panicAt("", "this"), panicAt("", "that")) {
		t.Error("other lines, or other panics with no line, are merged")
	}
	none, two := panicAt("a.go:7", "charges=0"), panicAt("a.go:7", "charges=2")
	if !SameMessage(none, two) || SameDetails(none, two) {
		t.Error("want one message with other details")
	}
}

func TestVariantsKeepWhatGroupingIgnores(t *testing.T) {
	var v Variants
	var first *engine.Result
	for i, message := range []string{"no s3 after 1s", "no s3 after 20ms", "no ec2 after 5s", "no ec2 after 7s", "no k8 after 1s"} {
		r := exit(message)
		r.Seed = uint64(10 - i)
		if v.Add(r); first == nil {
			first = r
		}
	}
	if got, want := v.Besides(first), []Variant{{"no ec2 after 7s", 7, 2}, {"no k8 after 1s", 6, 1}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// A guest chooses its last line.
func FuzzAnyLine(f *testing.F) {
	for _, format := range loggers {
		f.Add(format)
	}
	f.Add(strings.Repeat(`{"a":[`, 1300))
	f.Add(strings.Repeat(` {"`, 2700))
	f.Fuzz(func(t *testing.T, line string) {
		if Brief(line); !SameDetails(exit(line), exit(line)) {
			t.Error("a failure differs from itself")
		}
	})
}
