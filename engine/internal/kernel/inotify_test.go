package kernel

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

func (r *fileRig) watcher(mask int64, paths ...string) int64 {
	fd := r.must("inotify_init1", oNonblock)
	for _, path := range paths {
		r.must("inotify_add_watch", fd, r.text(path), mask)
	}
	return fd
}

// pollOne polls a descriptor for input, with a timeout in seconds.
func (r *fileRig) pollOne(fd, seconds int64) int64 {
	return r.call("ppoll", r.put(bytesOf(&pollfd{FD: int32(fd), Wanted: 1})), 1, r.put(bytesOf(&timespec{Sec: seconds})))
}

func TestACopyHasItsOwnWatchesAndPollers(t *testing.T) {
	r := newFileRig(t)
	fd := r.watcher(inCreate|inOneShot, "/tmp")
	if r.pollOne(fd, 5) != abi.Parked {
		t.Fatal("ppoll did not wait")
	}
	hosts := []*Host{r.Host, r.Clone(r.Env)}
	for i, name := range []string{"a", "b"} {
		r.Host = hosts[i]
		r.Processes[0].Memory.Space = r.space
		r.must("mkdirat", atCwd, r.text("/tmp/"+name), 0)
		if len(r.Processes[0].waits.events) != 1 || r.pollOne(fd, 5) != 1 {
			t.Errorf("%s did not wake the poller once: %v", name, r.Processes[0].waits.events)
		}
		buffer := r.put(make([]byte, 99))
		if n := r.must("read", fd, buffer, 99); n != 48 || string(r.at(buffer+16, 1)) != name {
			t.Errorf("after making %s, the events are %q", name, r.at(buffer, n))
		}
	}
}

func TestInotifyIsBounded(t *testing.T) {
	r := newFileRig(t)
	for range maxInotifies {
		r.watcher(inCreate, "/tmp")
	}
	if got := r.call("inotify_init1", 0); got != -int64(linux.EMFILE) {
		t.Errorf("one descriptor too many gives %d", got)
	}
	for i := range 2000 {
		r.must("mkdirat", atCwd, r.text(fmt.Sprint("/tmp/", strings.Repeat("x", 250), i)), 0)
	}
	s := &r.watches
	if s.queuedBytes > maxQueuedBytes+4096 || !s.queues[inotify(r.descriptions-1)].overflowed {
		t.Errorf("%d bytes are queued, or the loss is not reported", s.queuedBytes)
	}
	if closeAll(r.Processes[0]); s.queuedBytes != 0 || s.watchCount != 0 || len(s.watches) != 0 {
		t.Errorf("closing leaves %+v", s)
	}
}

func TestFinishedPollsLeaveNothing(t *testing.T) {
	r := newFileRig(t)
	fd, file, buffer := r.watcher(inModify, "/"), r.open("/f"), r.put(make([]byte, 32))
	for range 5000 {
		r.Env.Now++
		if r.pollOne(fd, 3600) != abi.Parked {
			t.Fatal("ppoll did not wait")
		}
		r.write(file, 0, "x")
		r.pollOne(fd, 3600)
		r.must("read", fd, buffer, 32)
	}
	if p := r.Processes[0]; p.waits.timed.Len() > 1024 || p.waits.suspended+len(p.waits.polling)+len(p.waits.pollers) != 0 {
		t.Errorf("%d alarms, %d calls and %d keys are left", p.waits.timed.Len(), p.waits.suspended, len(p.waits.pollers))
	}
}

func TestAPollTimesOutByTheMachinesClock(t *testing.T) {
	r := newFileRig(t)
	r.Clock.MonotonicDrift = 250_000_000
	if r.pollOne(-1, 5); r.Processes[0].NextCompletion() != 4*plan.Second {
		t.Errorf("5s on a clock that gains a quarter take %s", r.Processes[0].NextCompletion())
	}
}
