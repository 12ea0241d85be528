package check

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/runner/internal/status"
)

func run(stdin string, args ...string) (stdout, stderr string, _ status.Code) {
	return runIn("", stdin, args...)
}

func runIn(workDir, stdin string, args ...string) (stdout, stderr string, _ status.Code) {
	var out, errOut strings.Builder
	cmd := Command("seedfall", workDir)
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(&errOut)
	cmd.SilenceUsage = true
	code := status.Of(cmd.Execute())
	return out.String(), errOut.String(), code
}

const staleRead = `{:process 0, :type :invoke, :f :write, :value 1}
{:process 0, :type :ok, :f :write, :value 1}
{:process 0, :type :invoke, :f :write, :value 2}
{:process 0, :type :ok, :f :write, :value 2}
{:process 1, :type :invoke, :f :read, :value nil}
{:process 2, :type :invoke, :f :write, :value 3}
{:process 1, :type :ok, :f :read, :value 1}
`

const writeSkew = `{"process":0,"type":"invoke","value":[["r","x",null],["append","y",1]]}
{"process":1,"type":"invoke","value":[["r","y",null],["append","x",1]]}
{"process":0,"type":"ok","value":[["r","x",[]],["append","y",1]]}
{"process":1,"type":"ok","value":[["r","y",[]],["append","x",1]]}
`

const fracturedRead = `{"type":"ok","value":[["w","x",1],["w","y",1]]}
{"type":"ok","value":[["w","x",2],["w","y",2]]}
{"type":"ok","value":[["r","x",1],["r","y",2]]}
`

func TestReports(t *testing.T) {
	for _, c := range []struct {
		history, flags string
		code           status.Code
		want           string
	}{
		{staleRead, "--model cas-register", status.Failure, `INVALID  not linearizable: no order explains read -> 1 (lines 5-7, process 1)

  The longest order that works ends with:
    lines 1-2, process 0: write 1, leaving 1
    lines 3-4, process 0: write 2, leaving 2
  This had to take effect before it completed, but cannot when the state is 2:
    lines 5-7, process 1: read -> 1
  No order of the operations still under way helps:
    line 6, process 2: write 3 (outcome unknown)

  cas-register, 4 operations: 3 ok, 0 fail, 1 info
`},
		{writeSkew, "--model list-append --consistency serializable", status.Failure, `INVALID  not serializable: G2: T0 must come before itself: T0 -> T1 -> T0

  T0 (lines 1-3, process 0, ok): [["r","x",[]],["append","y",1]]
  T1 (lines 2-4, process 1, ok): [["r","y",[]],["append","x",1]]
  T0 before T1 (rw): on key "x", T0 read [], missing T1's write of 1
  T1 before T0 (rw): on key "y", T1 read [], missing T0's write of 1

  list-append, 2 operations: 2 ok, 0 fail, 0 info
`},
		{writeSkew, "--model list-append --consistency snapshot-isolation", status.Pass, "VALID  no anomaly that snapshot-isolation forbids\n"},
		{fracturedRead, "--model rw-register --consistency serializable", status.Failure, `INVALID  not serializable: no-version-order: on key "x", T0 wrote 1 and T1 wrote 2, and either order of the two leads to a cycle

  T0 (line 1, ok): [["w","x",1],["w","y",1]]
  T1 (line 2, ok): [["w","x",2],["w","y",2]]
  T2 (line 3, ok): [["r","x",1],["r","y",2]]
  If on key "x", T0's 1 is older than T1's 2, there is a G-single:
    T1 before T2 (wr): on key "y", T1 wrote 2, and T2 read 2
    T2 before T1 (rw): on key "x", T2 read 1, which is older than T1's 2
  If on key "x", T1's 2 is older than T0's 1, and on key "y", T0's 1 is older than T1's 2, there is a G0:
`},
		{fracturedRead, "--model rw-register --consistency serializable --max-steps 1", status.Pass, "but the search for an order of the writes reached its limit of 1 steps"},
		{staleRead, "--model cas-register --max-steps 1", status.NoAnswer, "UNKNOWN  the search reached its limit of 1 steps"},
		{"[]", "--model kv", status.Pass, "VALID  no operation succeeded"},
		{strings.ReplaceAll(staleRead, ":value 2", ":value \"\u202e\\u001b\""), "--model kv", status.Failure, `write "\u202e\u001b"`},
	} {
		stdout, stderr, code := run(c.history, append(strings.Fields(c.flags), "-")...)
		if code != c.code || !strings.Contains(stdout, c.want) {
			t.Errorf("%s: status %d, want %d\n%s%s\nwant\n%s", c.flags, code, c.code, stdout, stderr, c.want)
		}
	}
}

func TestJSONOfAFileInTheUsersDirectory(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "h.jsonl"), []byte(writeSkew), 0o600); err != nil {
		t.Fatal(err)
	}
	stdout, stderr, code := runIn(dir, "", "--model=list-append", "--json", "h.jsonl")
	var got struct {
		Version   int
		Verdict   string
		Anomalies []struct{ Cycle []struct{ Kind, Key string } }
	}
	if err := json.Unmarshal([]byte(stdout), &got); err != nil {
		t.Fatal(err, stdout, stderr)
	}
	if code != status.Failure || got.Version != 1 || got.Verdict != "invalid" || got.Anomalies[0].Cycle[1].Key != "y" ||
		!strings.HasPrefix(stderr, "INVALID") {
		t.Errorf("status %d\n%s%s", code, stdout, stderr)
	}
}

func TestBadInput(t *testing.T) {
	for flags, want := range map[string]string{
		"-":                      "--model is required",
		"--model cas_register -": `did you mean "cas-register"?`,
		"--model kv --consistency serializable -":          "choose from linearizable",
		"--model list-append --consistency serialisable -": `did you mean "serializable"?`,
		"--model kv --max-steps 0 -":                       "--max-steps must be",
		"--model kv --max-memory -1 -":                     "--max-memory must be",
		"--model kv missing.edn":                           "missing.edn: no such file",
		"--model kv .":                                     "is a directory",
		"--model mutex -":                                  `-: lines 1-2: "f" is "write", but this model's operations are acquire, release`,
		"--model list-append -":                            "-: lines 1-2: a transaction must be a list",
	} {
		if stdout, stderr, code := run(staleRead, strings.Fields(flags)...); code != status.BadInput || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, %q, %q; want %q", flags, code, stdout, stderr, want)
		}
	}
}
