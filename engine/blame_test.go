package engine_test

import (
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
)

func TestOnlyWhatFollowsFromALimitIsUnsupported(t *testing.T) {
	for _, c := range []struct {
		command string
		noNet   bool
		verdict engine.Verdict
		message string
	}{
		{"give-up", false, engine.Unsupported, "cannot start (the simulator lacks epoll_create1)"},
		{"set-options", false, engine.Unsupported, "cannot set up (the simulator lacks socket option 99 at level 0)"},
		{"set-options and-bind", false, engine.Fail, "cannot set up"},
		{"move-on", false, engine.Fail, "a bug"},
		{"wait", false, engine.Fail, "a bug"},
		{"grumble", false, engine.Pass, ""},
		{"read /proc/self/stat", false, engine.Unsupported, "lacks /proc/self/stat"},
		{"read /data/proc/stat", false, engine.Fail, "no such file"},
		{"listen tcp :7000", false, engine.Pass, ""},
		{"listen tcp :7000", true, engine.Unsupported, "net_overlay = False"},
		{"listen-packet", true, engine.Unsupported, "net_overlay = False"},
		{"dial", true, engine.Unsupported, "net_overlay = False"},
		{"listen unix /tmp/socket", true, engine.Pass, ""},
	} {
		s := newScene(t, "probe "+c.command)
		setup := s.setup(1)
		setup.NoNet = c.noNet
		if r := s.finish(engine.New(setup)); r.Verdict != c.verdict || !strings.Contains(r.Message, c.message) {
			t.Errorf("%s: want %s with %q, got %s", c.command, c.verdict, c.message, describe(r))
		}
	}
}

func TestAProgramStartsInPWD(t *testing.T) {
	for pwd, want := range map[string]string{"/tmp": "/tmp", "/missing": "/", "/etc/hosts": "/"} {
		s := newScene(t, "probe getwd")
		s.Workload.Env = map[string]string{"PWD": pwd}
		if r := s.run(1); r.Message != want {
			t.Errorf("with PWD=%s it started in %s, want %s", pwd, r.Message, want)
		}
	}
}
