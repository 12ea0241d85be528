package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/input/catalog"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/pin"
	"github.com/seedfall/seedfall/runner/internal/tools/verify"
)

func stateBug(traits, client string) string {
	return counter(traits, client, "crash_per_sec: 0.3, clock_jump_per_sec: 10")
}

// play runs the action of a pin, and makes it one of the target's.
func (x *target) play(file string) *pin.Outcome {
	x.t.Helper()
	x.run("action", "pin", "--manifest", "manifest.json", "--pin", file, "--out", "pin.out").expect(status.Pass)
	x.Pins, x.PinResults = map[string]string{file: file}, map[string]string{file: "pin.out"}
	return must(pin.ReadOutcome(x.dir + "/pin.out"))
}

func TestAPinOutlivesEditsButNotItsBug(t *testing.T) {
	t.Parallel()
	const buggy = "state forgets-new-file "
	x := newBug(t, stateBug(buggy, ""))
	seed, _ := x.failing(nil)
	t.Log(x.tool(manifest.Pin, "--seed", seed).expect(status.Pass, `pins = glob(["pins/sim/*.json"])`, "/root").stdout)
	x.tool(manifest.Pin, "--seed", seed).expect(status.BadInput, "exists")
	file := "svc/pins/sim/seed-" + seed + ".json"

	pinned, bare := 0, 0
	for _, edit := range [][2]string{
		{"logs", ""}, {"sleeps", ""}, {"audits", ""}, {"caches", ""}, {"small-buffer", ""}, {"medium-buffer", ""},
		{"boots-slowly", ""}, {"dawdles", ""}, {"", "-pause=7ms"}, {"logs sleeps audits caches small-buffer", ""},
	} {
		x.configure(stateBug(buggy+edit[0], edit[1]))
		if x.play(file).State == pin.Fail {
			pinned++
		}
		if x.replay("--seed", seed, "-q").code == status.Failure {
			bare++
		}
	}
	if t.Logf("of 10 edits, the pin fails after %d and the bare seed after %d", pinned, bare); pinned < 9 {
		t.Error("the pin has rotted")
	}

	x.sweep(1)
	x.judge().expect(status.Failure, "FAIL  pin "+file, "was lost", "test.outputs/pin-1.json", "PASS  1 seed")
	x.replay("--schedule", "outputs/pin-1.json", "-q").expect(status.Failure, "was lost")
	x.tool(manifest.Verify).expect(status.Failure, "NOT verified", "| Pin ")

	// A failure under faults that the config forbids would be a false alarm.
	x.configure(stateBug(buggy, "") + " + { faults+: { after: '30s' } }")
	if outcome := x.play(file); outcome.State != pin.Stale {
		t.Errorf("with no time for faults: got %+v", outcome)
	}

	x.configure(stateBug("state", ""))
	x.play(file)
	x.judge().expect(status.Pass, "PASS  pin "+file)

	x.configure(stateBug("log", ""))
	x.play(file)
	x.judge().expect(status.NoAnswer, "STALE  pin "+file, "which never comes")
	if junit := x.read("test.xml"); !strings.Contains(junit, `<error message="STALE`) {
		t.Errorf("got %s", junit)
	}

	x.write(file, strings.Replace(x.read(file), `"count"`, `"cuont"`, 1))
	x.run("action", "pin", "--manifest", "manifest.json", "--pin", file, "--out", "pin.out").expect(status.BadInput, `did you mean "count"`)
}

func TestAPinOfTwoCrashes(t *testing.T) {
	t.Parallel()
	x := newBug(t, tornTail)
	seed, _ := x.failing(nil)
	t.Log(x.alike(manifest.Pin, "--seed", seed, "--out", "torn.json").expect(status.Pass, "the fault before").stderr)
	for traits, want := range map[string]pin.State{"log keeps-torn-tail audits sleeps": pin.Fail, "log": pin.Pass, "state": pin.Stale} {
		if x.configure(counter(traits, "-puts=30", "")); x.play("torn.json").State != want {
			t.Errorf("%s: got %+v, want %s", traits, x.play("torn.json"), want)
		}
	}
}

func TestVerify(t *testing.T) {
	t.Parallel()
	const crashes = "crash_per_sec: 10"
	x := newBug(t, counter("log skips-fsync", "-puts=5", crashes))
	seed, _ := x.failing(nil)
	x.replay("--seed", seed, "-q", "--save-schedule", "failed.json")
	x.tool(manifest.Verify, "--schedule", "failed.json").expect(status.Failure, "NOT verified", "| The failing run | fail |")

	x.configure(counter("log", "-puts=5", crashes))
	e := x.tool(manifest.Verify, "--schedule", "failed.json", "--sabotage", "fsync,amnesia", "--json").expect(status.Pass)
	t.Log(e.stderr)
	if proof := decode[verify.Proof](e); proof.Seeds != 299 || len(proof.Checks) != 5 || proof.Runs < 1+299+20+2 || proof.Markdown != e.stderr {
		t.Errorf("got %+v", proof)
	}
	x.alike(manifest.Verify, "--rate", "1/4").expect(status.Pass, "11 seeds from")
	x.tool(manifest.Verify, "--rate", "100%").expect(status.Pass, "1 seed from")
	x.tool(manifest.Verify, "--budget", "5").expect(status.NoAnswer, "stopped after 5 runs")

	// With no crash, nothing depends on fsync.
	x.configure(counter("log", "-puts=5", ""))
	x.tool(manifest.Verify, "--rate", "0.5", "--sabotage", "fsync").expect(status.Failure, "does not notice")
}

func TestVerifyJudgesWhatASweepJudges(t *testing.T) {
	t.Parallel()
	x := newBug(t, alone("picky never", ""))
	both := func(code status.Code, phrases ...string) {
		t.Helper()
		x.write("manifest.json", string(must(json.Marshal(x.Manifest))))
		x.run("action", "sweep", "--manifest", "manifest.json", "--seeds", "1-11").expect(code, phrases...)
		x.tool(manifest.Verify, "--first-seed", "1", "--rate", "1/4").expect(code, phrases...)
	}
	both(status.Failure, `never held: sometimes "a refund is paid"`)
	x.configure(alone("picky never", "properties: { waive: ['a refund *'] }"))
	both(status.Pass, "0 of 1 met")
	x.configure(alone("picky", "faults: { partition_per_sec: 0.000001 }"))
	both(status.Pass, "1 of 1 met", "NEVER FIRED: partition")

	// One fresh seed may miss a property that the test's seeds meet, and many may meet one that those miss.
	missed := 1
	for x.run("action", "sweep", "--manifest", "manifest.json", "--seeds", fmt.Sprint(missed)).code == status.Pass {
		missed++
	}
	x.tool(manifest.Verify, "--first-seed", fmt.Sprint(missed), "--rate", "100%", "--seeds", "1-11").expect(status.Pass, "11 seeds pass (1-11)")
	x.tool(manifest.Verify, "--first-seed", "1", "--rate", "1/4", "--seeds", fmt.Sprint(missed)).expect(status.Failure, "| Properties | fail |")

	x.Catalogs = map[string]string{"probe": "catalog.json"}
	x.write("catalog.json", string(must(json.Marshal(catalog.Catalog{
		Version: catalog.Version, Entries: []catalog.Entry{{Kind: engine.Always, Message: "a refund is paid once", Where: "pay.go:7"}},
	}))))
	both(status.Failure, `never ran: always "a refund is paid once", at pay.go:7`)
}

func TestVerifyTellsOfPinsThatTheTestDoesNotPlay(t *testing.T) {
	t.Parallel()
	const unplayed, file = "DOES NOT PLAY THE PIN ", "svc/pins/sim/seed-1.json"
	x := newBug(t, alone("say broken", ""))
	x.tool(manifest.Pin, "--seed", "1").expect(status.Pass)
	x.write("svc/elsewhere.json", x.read(file))
	x.write("svc/pins/other/seed-1.json", x.read(file))
	x.write("svc/data.json", "{}")
	e := x.tool(manifest.Verify, "--json").expect(status.Failure, unplayed+file, unplayed+"svc/elsewhere.json", "| Pin "+file+" | fail |")
	if proof := decode[verify.Proof](e); len(proof.Warnings) != 2 || strings.Contains(e.stderr, "another failure") {
		t.Errorf("got %s", e.stderr)
	}

	x.configure(alone("say stuck", ""))
	x.tool(manifest.Verify).expect(status.Failure, "the pin was made for another failure: broken")
	x.configure(alone("ladder", ""))
	x.tool(manifest.Verify, "--rate", "100%", "--first-seed", "1").expect(status.Pass, unplayed+file)
	x.Pins = map[string]string{file: file}
	if got := x.tool(manifest.Verify, "--rate", "100%", "--first-seed", "1").expect(status.Pass, "| Pin "+file).stdout; strings.Contains(got, unplayed) {
		t.Errorf("got %s", got)
	}
}
