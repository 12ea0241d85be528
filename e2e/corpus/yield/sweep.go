//go:build linux

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
	"time"
)

const (
	// seedsPerStart keeps the seeds of two values of -first apart.
	seedsPerStart = 10_000_000
	// draws is how many searches are drawn from the seeds of a sweep.
	draws = 1001
)

// result is what a search reads of a run's JSON.
type result struct {
	Verdict, Message string
}

// The persistent worker's protocol.
type (
	workRequest struct {
		Arguments []string    `json:"arguments"`
		Inputs    []workInput `json:"inputs"`
	}
	workInput struct {
		Path   string `json:"path"`
		Digest string `json:"digest"`
	}
	workResponse struct {
		ExitCode int
		Output   string
	}
)

// sample is what one seed cost, and whether it met the bug.
type sample struct {
	cpu   time.Duration
	found bool
}

// sweep runs seeds until c.starts of them have met the bug, or the cell's limit is spent. Seeds are independent, so the
// searches are then drawn from those, and a miss need not be paid for again and again.
func (c *cell) sweep(ctx context.Context, first int) error {
	p := newProcess(ctx, c.path+".runner", "action", "seed", "--persistent_worker")
	run, err := c.startWorker(p)
	if err != nil {
		return err
	}
	defer p.stop()
	// The first seed runs twice. The difference is the cost of loading the programs.
	seed := (first-1)*seedsPerStart + 1
	if _, err := run(seed); err != nil {
		return err
	}
	loaded := p.cpu()
	var samples []sample
	for before := loaded; c.finds < c.starts; seed++ {
		r, err := run(seed)
		if errors.Is(err, errBudget) && len(samples) > 0 {
			break
		} else if err != nil {
			return err
		}
		now, replay := p.cpu(), "--seed "+strconv.Itoa(seed)
		s := sample{now - before, r.Verdict != "pass" && c.isTheBug(r.Message, replay)}
		if samples, before = append(samples, s), now; s.found {
			c.finds++
			log.Printf("%s: after %.2f s, %s: %.100q", c.name(), now.Seconds(), replay, r.Message)
		}
	}
	c.tries, c.times = len(samples), drawSearches(samples, max(0, loaded-samples[0].cpu), c.budget)
	return nil
}

// drawSearches returns the times of searches that each load the programs, and then run random samples until one finds the bug.
func drawSearches(samples []sample, load, budget time.Duration) []time.Duration {
	random := rand.New(rand.NewPCG(1, 0))
	times := make([]time.Duration, draws)
	for i := range times {
		spent := load
		for found := false; !found && spent < budget; {
			s := samples[random.IntN(len(samples))]
			spent, found = spent+s.cpu, s.found
		}
		times[i] = min(spent, budget)
	}
	return times
}

// startWorker starts the worker that runs seeds under bazel test, and returns a function that has it run one.
func (c *cell) startWorker(p *process) (func(seed int) (result, error), error) {
	p.Stderr = os.Stderr
	in, inErr := p.StdinPipe()
	out, outErr := p.StdoutPipe()
	if err := errors.Join(inErr, outErr, p.start(c.limit)); err != nil {
		return nil, err
	}
	requests, responses := json.NewEncoder(in), json.NewDecoder(out)
	// The worker keeps a file loaded while its digest stays the same.
	inputs := []workInput{{c.manifest.Plan, c.manifest.Plan}}
	for _, g := range c.manifest.Guests {
		inputs = append(inputs, workInput{g.Wasm, g.Wasm})
	}
	for _, file := range c.manifest.Data {
		inputs = append(inputs, workInput{file, file})
	}
	return func(seed int) (r result, err error) {
		file := c.path + ".result.json"
		args := []string{"--manifest", c.path + ".replay" + manifestSuffix, "--seed", strconv.Itoa(seed), "--out", file}
		var response workResponse
		if err := cmp.Or(requests.Encode(workRequest{args, inputs}), responses.Decode(&response)); err != nil {
			return r, p.interruption(err)
		}
		if response.ExitCode != 0 {
			return r, p.interruption(fmt.Errorf("seed %d: %s", seed, response.Output))
		}
		content, err := os.ReadFile(file)
		err = cmp.Or(err, json.Unmarshal(content, &r))
		return r, err
	}, nil
}
