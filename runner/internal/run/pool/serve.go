package pool

import (
	"bytes"
	"sync"
	"time"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// batchSize is how many events go to the parent at once.
const batchSize = 128

// Serve is the main function of a pool's child.
func Serve() {
	var (
		mu    sync.Mutex // guards cache
		cache loader
	)
	idle := time.AfterFunc(maxIdle, func() {
		mu.Lock()
		defer mu.Unlock()
		if err := cache.trim(); err != nil {
			panic(err) // The parent starts another child, and reports this.
		}
	})
	child.Serve(func(r request, send func(reply)) {
		idle.Stop()
		mu.Lock()
		defer mu.Unlock()
		handle(&cache, r, send)
		freeIfLarge()
		idle.Reset(trimDelay)
	})
}

func handle(cache *loader, r request, send func(reply)) {
	var last reply
	var sink func(trace.Event)
	if r.Trace {
		sink = func(event trace.Event) {
			if last.Events = append(last.Events, event); len(last.Events) == batchSize {
				send(last)
				last.Events = last.Events[:0]
			}
		}
	}
	// Deferred, so that the trace reaches up to a panic in the engine.
	defer func() {
		if last.Outcome != nil || last.Error != "" || len(last.Events) > 0 {
			send(last)
		}
	}()
	var err error
	if last.Outcome, err = runJob(cache, &r.Job, sink); err != nil {
		last.Error, last.Status = err.Error(), status.Of(err)
	}
}

func runJob(cache *loader, job *Job, sink func(trace.Event)) (*Outcome, error) {
	setup, warnings, err := cache.load(job)
	if err != nil {
		return nil, err
	}
	setup.Seed, setup.Overrides = job.Seed, job.Overrides
	if job.Follow {
		setup.Schedule = append([]plan.Fault{}, job.Schedule...)
	}
	setup.Coverage, setup.Requests = job.Coverage, job.Requests
	if job.Inspect != nil {
		setup.Trace = sink
		return inspect(setup, job.Inspect, warnings)
	}
	run := func(sink func(trace.Event)) (*engine.Result, error) {
		setup.Trace = sink
		world := cache.start.New(setup)
		defer world.Close()
		return world.Run()
	}
	var result *engine.Result
	if job.Check {
		result, err = check(run, sink)
	} else {
		result, err = run(sink)
	}
	if err != nil {
		return nil, err
	}
	var stored bytes.Buffer
	encoder := text.JSONEncoder(&stored)
	if err := encoder.Encode(result); err != nil {
		return nil, err
	}
	return &Outcome{Verdict: result.Verdict, JSON: stored.Bytes(), Warnings: warnings}, nil
}
