//go:build linux

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"strconv"
	"strings"
	"time"
)

// find is the end of a search that met its bug.
type find struct {
	cpu time.Duration
	// replay is the arguments with which the cell's replay command repeats the run.
	replay string
}

// explore makes one search after another. Each learns as it goes, so their runs cannot be pooled as a sweep's are. It stops
// early once most have missed, which settles the median, or once the cell's limit is spent.
func (c *cell) explore(ctx context.Context, first int) error {
	for spent := time.Duration(0); c.tries < c.starts && c.tries-c.finds <= c.starts/2 && spent < c.limit; c.tries++ {
		start := first + c.tries
		f, err := c.exploreOnce(ctx, start)
		switch {
		case errors.Is(err, errBudget) || err == nil && f.cpu >= c.budget:
			f.cpu = c.budget
			log.Printf("%s, start %d: a miss", c.name(), start)
		case err != nil:
			return err
		default:
			c.finds++
			log.Printf("%s, start %d: %.2f s, %s", c.name(), start, f.cpu.Seconds(), f.replay)
		}
		c.times, spent = append(c.times, f.cpu), spent+f.cpu
	}
	return nil
}

// exploreOnce first lets the tool stop at its first failure. If that is another, it starts afresh with --keep-going, and
// only that search counts. It is the second choice because it tells of a failure only once a batch of runs has ended.
func (c *cell) exploreOnce(ctx context.Context, start int) (find, error) {
	schedule := fmt.Sprintf("%s.%d.json", c.path, start)
	args := []string{"--seed", strconv.Itoa(start), "--budget", strconv.Itoa(seedsPerStart), "--jobs", "1", "--json", "--save-schedule", schedule}
	p := newProcess(ctx, c.path+".explore", args...)
	var stdout, stderr bytes.Buffer
	p.Stdout, p.Stderr = &stdout, &stderr
	if err := p.start(c.budget); err != nil {
		return find{}, err
	}
	defer p.stop()
	exit := p.Wait()
	var r result
	if err := json.Unmarshal(stdout.Bytes(), &r); err != nil {
		return find{}, p.interruption(fmt.Errorf("%w\n%s", errors.Join(exit, err), &stderr))
	}
	if r.Verdict != "pass" && c.bug.pattern.MatchString(r.Message) {
		return find{p.ProcessState.UserTime() + p.ProcessState.SystemTime(), "--schedule " + schedule}, nil
	}
	return c.explorePastFailures(ctx, args)
}

func (c *cell) explorePastFailures(ctx context.Context, args []string) (find, error) {
	p := newProcess(ctx, c.path+".explore", append(args, "--keep-going")...)
	stderr, err := p.StderrPipe()
	if err := errors.Join(err, p.start(c.budget)); err != nil {
		return find{}, err
	}
	defer p.stop()
	var rest strings.Builder
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		headline, schedule, ok := strings.Cut(lines.Text(), "; saved as ")
		if replay := "--schedule " + schedule; !ok {
			rest.WriteString(lines.Text() + "\n")
		} else if c.isTheBug(strings.TrimPrefix(headline, "found "), replay) {
			return find{p.cpu(), replay}, nil
		}
	}
	return find{}, p.interruption(fmt.Errorf("explore ended early:\n%s", &rest))
}
