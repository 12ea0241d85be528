package pool

import (
	"context"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// What a seed does to the stand-in for Serve. The real one is tested through the command.
const (
	passes = iota
	hangs
	dies
	diesIfUsed
	isRefused
)

func TestMain(m *testing.M) {
	if child.Role() == Role {
		used := false
		child.Serve(func(r request, send func(reply)) {
			switch {
			case r.Seed == hangs:
				if r.Trace {
					send(reply{Events: []trace.Event{{Text: "hanging"}}})
				}
				time.Sleep(time.Hour)
			case r.Seed == dies || r.Seed == diesIfUsed && used:
				panic("a bug in the engine")
			case r.Seed == isRefused:
				send(reply{Error: "a bad plan", Status: status.BadInput})
				return
			}
			used = true
			send(reply{Outcome: &Outcome{Verdict: engine.Pass, JSON: []byte(strconv.Itoa(os.Getpid()))}})
		})
	}
	m.Run()
}

func newPool(t *testing.T, size int) *Pool {
	p := New(size)
	t.Cleanup(p.Close)
	return p
}

// pid runs a seed that passes, and says which child ran it.
func pid(t *testing.T, p *Pool) string {
	t.Helper()
	outcome, err := p.Run(t.Context(), Job{Seed: passes}, nil)
	if err != nil {
		t.Error(err)
		return ""
	}
	return string(outcome.JSON)
}

func TestChildrenAreReusedAndBounded(t *testing.T) {
	p := newPool(t, 2)
	var running sync.WaitGroup
	pids := make([]string, 50)
	for i := range pids {
		running.Go(func() { pids[i] = pid(t, p) })
	}
	running.Wait()
	if slices.Sort(pids); len(slices.Compact(pids)) > 2 {
		t.Errorf("50 jobs ran in the children %q", pids)
	}
}

func TestThePoolOutlivesAJobWithNoVerdict(t *testing.T) {
	p := newPool(t, 1)
	for _, c := range []struct {
		job  Job
		code status.Code
		want string
	}{
		{Job{Seed: hangs, Watchdog: 50 * time.Millisecond}, status.NoAnswer, "seed 1: stopped by the watchdog after 50ms"},
		{Job{Seed: dies}, status.NoAnswer, "a bug in the engine"},
		{Job{Seed: isRefused}, status.BadInput, "a bad plan"},
	} {
		before := pid(t, p)
		if _, err := p.Run(t.Context(), c.job, nil); status.Of(err) != c.code || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want status %d and %q", err, c.code, c.want)
		}
		if pid(t, p) == before {
			t.Errorf("the child was kept after %q", c.want)
		}
	}
}

func TestASeedIsNotBlamedForAnEarlierOne(t *testing.T) {
	p := newPool(t, 1)
	pid(t, p)
	outcome, err := p.Run(t.Context(), Job{Seed: diesIfUsed}, nil)
	if err != nil || len(outcome.Warnings) != 1 || !strings.Contains(outcome.Warnings[0], "run again") {
		t.Errorf("got %+v, %v", outcome, err)
	}
}

func TestCancellingARunningJobAndAWaitingOne(t *testing.T) {
	p := newPool(t, 1)
	running, stop := context.WithCancel(t.Context())
	defer stop()
	_, err := p.Run(running, Job{Seed: hangs}, func(trace.Event) {
		waiting, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := p.Run(waiting, Job{Seed: passes}, nil); !errors.Is(err, context.Canceled) {
			t.Errorf("the waiting job got %v", err)
		}
		stop()
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("the running job got %v", err)
	}
	pid(t, p)
}
