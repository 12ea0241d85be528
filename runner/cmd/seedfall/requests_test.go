package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/report/summaryfile"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/pin"
)

// paying is a config in which a workload, and perhaps a node, call a payment API.
func paying(workload, node, faults string) string {
	return fmt.Sprintf(`{
		nodes: {
			'api.example.com': { binary: 'probe', args: ['payments', 'h2+tls13'], reliable: true },
			shop: if %t then { binary: 'probe', args: %s },
		},
		workload: { binary: 'probe', args: %s },
		faults: { %s },
	}`, node != "", words(node), words(workload), faults)
}

func TestTheLogTellsWhatBecameOfAnOrder(t *testing.T) {
	t.Parallel()
	x := service.target(t, paying("shop h2+tls13 buggy", "", "lost_answer: 0.1, clock_jump_per_sec: 5"))
	seed := fmt.Sprint(x.sweep(3)[0])
	log := x.judge().expect(status.Failure).stdout
	order := regexp.MustCompile(`order=(o\d+)`).FindStringSubmatch(log)[1]
	charge := ` +POST /v1/charges\?order=` + order + ` to api.example.com: `
	story := regexp.MustCompile(`What happened to ` + order + `:\n.*workload` + charge + `200, but THE ANSWER NEVER ARRIVED.* > Key: \w+\n` +
		`.*api.example.com +LOST ANSWER: .*\n.*workload` + charge + `.* > Key: \w+\n`)
	if screen := strings.Join(strings.SplitN(log, "\n", 44)[:20], "\n"); !story.MatchString(screen) {
		t.Errorf("got\n%s", log)
	}
	if traced := x.replay("--seed", seed).expect(status.Failure, "request  POST /v1/charges", "net      send "); !story.MatchString(traced.stdout) {
		t.Errorf("got\n%s", traced.stdout)
	}

	listed := x.replay("--seed", seed, "--requests", "--grep", "="+order+":", "--node", "api.example.com", "--json")
	lines, _, _ := strings.Cut(listed.expect(status.Failure, "[lost_answer]").stderr, "\n\n")
	if strings.Count(lines, "\n") != 1 || strings.Count(lines, "workload        -> api.example.com  POST /v1/charges?order="+order+": ") != 2 {
		t.Errorf("got\n%s", lines)
	}
	if quiet := x.replay("--seed", seed, "-q", "--json"); quiet.stdout != listed.stdout {
		t.Errorf("looking has changed the result:\n%s\n%s", quiet.stdout, listed.stdout)
	}
	x.replay("--seed", seed, "--requests", "--grep", "refund").expect(status.Failure, "None of the run's")
	x.replay("--seed", seed, "--requests", "-q").expect(status.BadInput, "does not go with --quiet")
	x.replay("--seed", seed, "--diff", "outputs/seed-"+seed+"/trace.txt").expect(status.Failure, "has the same")
	x.alike(manifest.Shrink, "--seed", seed, "--json").expect(status.Failure, `"kind":"lost_answer"`)
}

func TestAPinOfRequestsOutlivesChangesOfTiming(t *testing.T) {
	t.Parallel()
	changes := []string{
		"-poll=2s", "-poll=20ms", "-batch=7", "-batch=3 -poll=1s", "-delay=5s", "-think=300ms", "-think=1ms -batch=20 -poll=5s",
		"-poll=333ms -delay=1ms", "-batch=2 -think=50ms", "-delay=11s -poll=3s",
	}
	for name, tc := range map[string]struct {
		config func(bug bool, change string) string
		note   string
	}{
		"power loss": {
			config: func(bug bool, change string) string {
				return paying("visit", fmt.Sprintf("relay -forgetful=%t %s", bug, change), "crash_per_sec: 0.3, lost_answer: 0.2")
			},
			note: "crash on shop right after shop's 1st `",
		},
		"reset": {
			config: func(bug bool, _ string) string {
				return paying("shop h2+tls13 "+map[bool]string{true: "buggy", false: "fixed"}[bug], "", "reset_per_sec: 10")
			},
			note: "lost_answer for workload's 1st `request to api.example.com: POST /v1/charges`\n  which must bring about `lost answer from api.example.com: POST /v1/charges`",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			x := service.target(t, tc.config(true, ""))
			seed, _ := x.failing(nil)
			t.Log(x.tool(manifest.Pin, "--seed", seed, "--out", "pin.json").expect(status.Pass, tc.note).stdout)
			last := ""
			for _, change := range changes {
				if tc.config(true, change) == last {
					continue
				}
				last = tc.config(true, change)
				for bug, want := range map[bool]pin.State{true: pin.Fail, false: pin.Pass} {
					x.configure(tc.config(bug, change))
					if got := x.play("pin.json"); got.State != want || bug && got.Story == nil {
						t.Errorf("%s, with the bug %t: got %s: %s", change, bug, got.State, got.Why)
					}
				}
			}
		})
	}
}

func TestAPinWhoseFaultsNoLongerHaveTheirEffectIsStale(t *testing.T) {
	t.Parallel()
	const request = "api.example.com: POST /v1/charges"
	x := service.target(t, paying("shop h2+tls13 fixed", "", ""))
	for mode, want := range map[string]pin.State{"handled": pin.Pass, "unhandled": pin.Stale} {
		x.write("pin.json", `{"version": 2, "seed": 1, "tries": 4, "effects": ["lost answer from `+request+`"], "faults": [{
			"after": [{"node": "workload", "event": "request to `+request+`", "count": 2}],
			"strike": {"kind": "http_error", "node": "api.example.com", "op": 1, "amount": 503, "mode": "`+mode+`"}}]}`)
		if got := x.play("pin.json"); got.State != want || want == pin.Stale && !strings.Contains(got.Why, "no longer bring about `lost answer from") {
			t.Errorf("%s: got %+v", mode, got)
		}
	}
	x.write("pin.json", `{"version": 2, "seed": 1, "tries": 1, "faults": [{"strike": {"kind": "kill", "node": "api.example.com", "at": "1s"}}]}`)
	x.run("action", "pin", "--manifest", "manifest.json", "--pin", "pin.json", "--out", "pin.out").expect(status.BadInput, "which is reliable")
}

func TestSymptomsWarnUnlessTheConfigFailsOnThem(t *testing.T) {
	t.Parallel()
	const config = `{
		nodes: { 'api.example.com': { binary: 'probe', args: ['site', 'panics', 'deaf'] } },
		workload: { binary: 'probe', args: ['visit'] },
		faults: { term_per_sec: 0.3 },
	}`
	x := service.target(t, config)
	x.sweep(3)
	t.Log(x.judge().expect(status.Pass, "WARNING: A RECOVERED PANIC", "in 3 seeds, such as seed 1", "nil map", "WARNING: A BAD SHUTDOWN", "fail_on.bad_shutdown").stdout)
	var summary summaryfile.Summary
	if err := json.Unmarshal([]byte(x.read("outputs/summary.json")), &summary); err != nil || len(summary.Symptoms) != 2 {
		t.Fatal(err, summary.Symptoms)
	}
	x.replay("--seed", "1", "-q").expect(status.Pass, "WARNING: api.example.com at ", "after SIGTERM")

	x.configure(config + " + { fail_on: { bad_shutdown: true } }")
	x.sweep(3)
	t.Log(x.judge().expect(status.Failure, "3 of 3 seeds, 1 distinct failure", "still running 5s after SIGTERM", "Shrunk from").stdout)
	x.configure(config + " + { fail_on: { handler_panic: true } }")
	t.Log(x.replay("--seed", "1", "-q").expect(status.Failure, "a handler panicked: assignment to entry in nil map, at ", "symptoms.go").stdout)
}

func TestRequestFaultsThatHitNothingAreWarnedOf(t *testing.T) {
	t.Parallel()
	x := service.target(t, `{
		nodes: { 'api.example.com': { binary: 'probe', args: ['echo', 'h1'] } },
		workload: { binary: 'probe', args: ['direct', 'h1'] },
		faults: { http_error: 1, requests: [{ path: '/typo' }] },
	}`)
	x.sweep(2)
	x.judge().expect(status.Pass, "NEVER FIRED: http_error", "within faults.requests", `MET NO REQUEST in every seed: lost_answer for "" to api.example.com`)
}
