package pin

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
)

// The names are those that version 1 pins have stored. No event here has any text.
func TestLandmarksIgnoreSizesNumbersAndWording(t *testing.T) {
	for event, want := range map[trace.Fields]string{
		{Type: trace.TypeWrite, Path: "/wal/000017.log", Size: 4096, Offset: 8192}: "write /wal/*.log",
		{Type: trace.TypeFdatasync, Path: "/wal/00000000000000af.wal"}:             "fsync /wal/*.wal",
		{Type: trace.TypeTruncate, Path: "/data/db"}:                               "truncate /data/db",
		{Type: trace.TypeRename, Path: "/data/tmp123", NewPath: "/data/state"}:     "rename /data/tmp* to /data/state",
		{Type: trace.TypeRename, Path: "/$2", NewPath: "/$1"}:                      "rename /$* to /$*",
		{Type: trace.TypeStore, Path: "/db", Size: 1 << 20}:                        "store through a mapping of /db",
		{Type: trace.TypeSend, Address: "kv2:7000", Size: 12}:                      "send to kv*:*",
		{Type: trace.TypeConnect, Address: "db:80", Number: 40000}:                 "connect to db:* from port *",
		{Type: trace.TypeConnect, Address: "/run/db.sock"}:                         "connect to /run/db.sock",
		{Type: trace.TypeRestart, Name: "server", Details: "-dir=/data"}:           "restart",
		{Type: trace.TypeKilled, Name: "SIGTERM"}:                                  "killed",
		{Type: trace.TypeExec, Number: 7, Path: "/bin/sh", Details: "-c true"}:     "exec /bin/sh",
		{Type: trace.TypeLog}: "",
	} {
		if got := landmarkOf(&event); got != want {
			t.Errorf("%+v: got %q, want %q", event, got, want)
		}
	}
}

func TestVariationsKeepRoles(t *testing.T) {
	kv := plan.Node{Program: plan.Program{Binary: "kv"}}
	p := &plan.Plan{Nodes: map[string]plan.Node{"a": kv, "b": kv, "proxy": {}}}
	made := func() *schedule.Pin {
		return &schedule.Pin{Faults: []schedule.Anchored{{
			After:  []schedule.Landmark{{Node: "a", Event: "restart", Count: 1}},
			Strike: plan.Fault{Kind: plan.Clog, Node: "a", Cuts: []plan.Cut{{From: []string{"a"}, To: []string{"proxy", plan.WorkloadName}}}},
		}}}
	}
	pin, victims := made(), map[string]bool{}
	for variation := range leastTries {
		_, faults := vary(p, pin, variation)
		a, cut := faults[0], faults[0].Strike.Cuts[0]
		if victims[a.Strike.Node] = true; a.After[0].Node != a.Strike.Node || cut.From[0] != a.Strike.Node || cut.To[0] != "proxy" || a.After[0].Count < 1 {
			t.Errorf("variation %d is %+v", variation, a)
		}
	}
	if len(victims) != 2 || !reflect.DeepEqual(pin, made()) {
		t.Errorf("it struck %v, and left the pin as %+v", victims, pin)
	}
}

// A landmark must come back from its pin's JSON as it was, and hold no number that an edit could change.
func FuzzLandmark(f *testing.F) {
	f.Add("/wal/\xff00af00af17.log")
	f.Fuzz(func(t *testing.T, s string) {
		if got := landmarkOf(&trace.Fields{Type: trace.TypeRename, Path: s, NewPath: s}); !utf8.ValidString(got) || strings.ContainsAny(got, "0123456789") {
			t.Errorf("%q is the landmark %q", s, got)
		}
	})
}
