package engine_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

const api = "api.example.com"

var flavours = []string{"h1", "h2c", "h1+tls13", "h2+tls13", "h2+tls12", "h1+tls12-aes"}

// watched runs a seed, and returns its requests in the order of their ends, and its logs.
func (s *scene) watched(seed uint64) (r *engine.Result, requests []trace.Exchange, logs []string) {
	s.t.Helper()
	setup := s.setup(seed)
	setup.Requests, setup.Trace = true, func(e trace.Event) {
		switch e.Type {
		case trace.TypeRequestEnd:
			requests = append(requests, e.Exchange)
		case trace.TypeLog:
			logs = append(logs, e.Text)
		}
	}
	return s.finish(engine.New(setup)), requests, logs
}

func rough(f *plan.Faults) {
	f.ShortRead, f.ResetPerSec, f.KillPerSec, f.CrashPerSec, f.PartitionPerSec = 0.2, 3, 0.3, 0.3, 0.1
}

func proxied(f *plan.Faults) {
	f.LostAnswer, f.LostRequest, f.LateRequest, f.HTTPError = 0.1, 0.05, 0.05, 0.15
}

// The logs of the server and of the client are the oracle.
func TestRequestsAgreeWithTheLogs(t *testing.T) {
	for _, flavour := range append(flavours, "pipeline") {
		seen := map[trace.Outcome]int{}
		for name, faults := range map[string]func(*plan.Faults){"calm": func(*plan.Faults) {}, "rough": rough, "proxied": proxied} {
			t.Run(flavour+"/"+name, func(t *testing.T) {
				client, server := "service ask "+flavour, "service echo "+flavour
				if flavour == "pipeline" {
					client, server = "service pipeline", "service echo h1"
				}
				s := newScene(t, client)
				faults(&s.Faults)
				s.node(api, server)
				for seed := uint64(1); seed <= 3; seed++ {
					r, requests, logs := s.watched(seed)
					if r.Verdict != engine.Pass {
						t.Fatal(describe(r))
					}
					compareWithLogs(t, requests, logs)
					for _, x := range requests {
						if seen[x.Outcome]++; name == "calm" && x.Outcome != trace.Answered || x.TLS != strings.Contains(flavour, "tls") {
							t.Errorf("seed %d has %+v", seed, x)
						}
					}
					if unwatched := s.run(seed); !reflect.DeepEqual(unwatched, r) {
						t.Errorf("seed %d: looking has changed the run:\n%s\n%s", seed, describe(unwatched), describe(r))
					}
					if followed, _ := s.traced(seed, r.Faults); followed.TraceHash != r.TraceHash {
						t.Errorf("seed %d: its schedule gives another run", seed)
					}
				}
			})
		}
		if seen[trace.Answered] == 0 || seen[trace.AnswerLost] == 0 || seen[trace.Undelivered] == 0 {
			t.Errorf("%s had only the outcomes %v", flavour, seen)
		}
	}
}

func compareWithLogs(t *testing.T, requests []trace.Exchange, logs []string) {
	t.Helper()
	logged := map[string]int{}
	for _, line := range logs {
		if words := strings.Fields(line); len(words) > 1 {
			if logged[words[0]+" "+words[1]]++; words[0] == "got" {
				logged[line]++
			}
		}
	}
	// A client may send a request several times, so these are counts.
	reached, answered, got := map[string]int{}, map[string]int{}, map[string]int{}
	for _, x := range requests {
		parts := strings.Split(x.Target, "/")
		if x.Outcome != trace.Undelivered {
			reached["handled "+x.Target]++
		}
		if x.Status != "" && !strings.Contains(x.Status, "RST_STREAM") {
			if answered["handled "+x.Target]++; x.Status != parts[2] {
				t.Errorf("the wrong status: %+v", x)
			}
		}
		switch {
		case x.From != plan.WorkloadName || x.To != api || x.Headers != "X-Number: "+parts[1] || len(x.Body)+len(x.Answer) > 1100,
			x.Outcome == trace.Answered && x.Method == "POST" && !x.Error && (!strings.HasPrefix(x.Body, x.Target) || !strings.HasPrefix(x.Answer, x.Target)):
			t.Errorf("the wrong contents: %+v", x)
		case x.Instead != 0:
			got[fmt.Sprint("got ", x.Target, " ", x.Instead)]++
		case x.Outcome == trace.Answered:
			got["got "+x.Target+" "+x.Status]++
		}
	}
	for line, count := range answered {
		if logged[line] < count {
			t.Errorf("%d answers were read off the wire, and the server has %q %d times", count, line, logged[line])
		}
	}
	for line, count := range logged {
		if strings.HasPrefix(line, "handled ") && reached[line] < count || strings.Count(line, " ") == 2 && got[line] < count {
			t.Errorf("the logs have %q %d times, and the wire had %+v", line, count,
				slices.DeleteFunc(slices.Clone(requests), func(x trace.Exchange) bool { return x.Target != strings.Fields(line)[1] }))
		}
	}
	// Only a client that is failing for another reason can read an answer and not use it.
	for line := range got {
		if logged[line] == 0 && logged["failed "+strings.Fields(line)[1]] == 0 {
			t.Errorf("the wire had %q, and the client has not", line)
		}
	}
}

func TestWhatIsNoWholeRequestStaysASend(t *testing.T) {
	r, requests, _ := newScene(t, "service noise").node(api, "service echo h1").watched(1)
	if r.Verdict != engine.Pass || len(requests) > 0 {
		t.Errorf("got %+v in %s", requests, describe(r))
	}
}

func TestAWorkloadDirectsFaultsAtRequests(t *testing.T) {
	for _, flavour := range flavours {
		s := newScene(t, "service direct "+flavour).node(api, "service echo "+flavour)
		r, requests, logs := s.watched(1)
		var told, outcomes []string
		for _, line := range logs {
			if words := strings.Fields(line); words[0] == "got" {
				told = append(told, words[1][:2]+" "+words[2])
			} else if words[0] == "failed" || words[0] == "began" {
				told = append(told, words[1][:2]+" "+words[0])
			}
		}
		for _, x := range requests {
			outcomes = append(outcomes, fmt.Sprint(x.Outcome, " ", x.Instead))
		}
		const want = "/0 503, /1 began, /1 201, /2 began, /2 failed, /3 429, /4 began, /4 502, /5 failed, /5 began, /6 began, /6 201, /7 failed"
		if got := strings.Join(told, ", "); got != want || len(r.Faults) > 0 || !slices.Equal(r.Unmatched, []string{`lost_answer for "" to ` + api}) {
			t.Errorf("%s: got  %s\nwant %s\n%s", flavour, got, want, strings.Join(logs, "\n"))
		}
		if got := strings.Join(outcomes[:min(5, len(outcomes))], ", "); got != "undelivered 503, answered 0, answer_lost 0, undelivered 429, answer_lost 502" {
			t.Errorf("%s: the outcomes are %s", flavour, got)
		}
		if s.run(1).TraceHash != r.TraceHash {
			t.Errorf("%s: the faults need someone to look", flavour)
		}
	}
}

func TestRequestFaultsFindADoubleCharge(t *testing.T) {
	for kind, turnOn := range map[plan.Kind]func(*plan.Faults){
		plan.LostAnswer:  func(f *plan.Faults) { f.LostAnswer = 0.1 },
		plan.LateRequest: func(f *plan.Faults) { f.LateRequest = 0.1 },
		plan.HTTPError:   func(f *plan.Faults) { f.HTTPError = 0.1 },
	} {
		for _, flavour := range []string{"h1", "h2+tls13"} {
			shop := func(version string, scopes ...plan.RequestScope) *scene {
				s := newScene(t, "service shop "+flavour+" "+version)
				turnOn(&s.Faults)
				s.Faults.Requests = scopes
				return s.node(api, "service payments "+flavour, func(n *plan.Node) { n.Reliable = true })
			}
			shop("buggy", plan.RequestScope{To: []string{api}, Path: "/v1/*"}).catches(5, "an order is charged once")
			if struck := shop("fixed").passes(10); struck[kind] == 0 {
				t.Errorf("%s never struck %s", kind, flavour)
			}
			if struck := shop("buggy", plan.RequestScope{Path: "GET *"}, plan.RequestScope{From: []string{api}}).passes(2); len(struck) > 0 {
				t.Errorf("%v struck outside the scope", struck)
			}
		}
	}
}

func TestACopyGoesOnReadingRequests(t *testing.T) {
	s := newScene(t, "service ask h2+tls13")
	proxied(&s.Faults)
	want, all, _ := s.node(api, "service echo h2+tls13").watched(1)
	setup := s.setup(1)
	setup.Requests = true
	w := engine.New(setup)
	defer w.Close()
	for at := 100 * plan.Millisecond; at < 2*plan.Second; at += 233 * plan.Millisecond {
		if _, err := w.RunUntil(at); err != nil {
			t.Fatal(err)
		}
		var rest []trace.Exchange
		got := s.finish(w.Snapshot().Restore(func(e trace.Event) {
			if e.Type == trace.TypeRequestEnd {
				rest = append(rest, e.Exchange)
			}
		}))
		if got.TraceHash != want.TraceHash || len(rest) == 0 || !slices.Equal(rest, all[len(all)-len(rest):]) {
			t.Fatalf("a copy at %v has another future", at)
		}
	}
}

func TestNoFaultStrikesAReliableMachine(t *testing.T) {
	s := newScene(t, "probe sleep 20s")
	keys := reflect.ValueOf(&s.Faults).Elem()
	for spec := range plan.Specs() {
		field := keys.FieldByNameFunc(func(name string) bool {
			return strings.EqualFold(name, strings.ReplaceAll(spec.Key.Name, "_", ""))
		})
		if field.CanFloat() {
			field.SetFloat(0.1)
		} else if field.CanInt() {
			field.SetInt(int64(plan.Second))
		}
	}
	s.node("plain", "probe idle").node("sturdy", "probe idle", func(n *plan.Node) { n.Reliable = true })
	onTheWire, onPlain := 0, 0
	for seed := uint64(1); seed <= 5; seed++ {
		r, events := s.traced(seed, nil)
		for _, f := range r.Faults {
			switch {
			case f.Node == "plain":
				onPlain++
			case f.Node == "sturdy" && !f.Kind.Spec().OnTheWire:
				t.Errorf("seed %d has %+v", seed, f)
			case f.Node == "sturdy":
				onTheWire++
			}
		}
		if slices.ContainsFunc(events, func(e trace.Event) bool { return e.Node == "sturdy" && e.Type == trace.TypeRestart }) {
			t.Errorf("seed %d restarts it", seed)
		}
	}
	if onTheWire == 0 || onPlain == 0 {
		t.Errorf("its links had %d faults, and the other node %d", onTheWire, onPlain)
	}
}

func TestStartTime(t *testing.T) {
	for start, want := range map[string]string{"": "2030-01-01", "2026-03-01T00:30:00+01:00": "2026-02-28", "1971-01-01T12:00:00Z": "1971-01-01"} {
		s := newScene(t, "service date")
		s.StartTime = start
		if _, _, logs := s.watched(1); !slices.Equal(logs, []string{want + " " + want + " <nil>"}) {
			t.Errorf("%q: got %q", start, logs)
		}
		s = newScene(t, "service shop h1+tls13 fixed").node(api, "service payments h1+tls13")
		s.StartTime = start
		s.passes(1)
	}
}

func TestAnImageTrustsTheAuthorityAndIsRead(t *testing.T) {
	s := newScene(t, "service.image date")
	s.StartTime = "2026-03-01T00:00:00Z"
	if _, _, logs := s.watched(1); !slices.Equal(logs, []string{"2026-03-01 2026-03-01 <nil>"}) {
		t.Errorf("its date is %q", logs)
	}
	for _, pair := range [][2]string{{"service.image", "service"}, {"service", "service.image"}} {
		r, requests, _ := newScene(t, pair[0]+" shop h2+tls13 fixed").node(api, pair[1]+" payments h2+tls13").watched(1)
		if r.Verdict != engine.Pass {
			t.Fatal(describe(r))
		}
		if len(requests) != 30 || requests[0].Line() != "POST /v1/charges?order=o0" || requests[0].Status != "200" {
			t.Errorf("%v: got %+v", pair, requests)
		}
	}
}
