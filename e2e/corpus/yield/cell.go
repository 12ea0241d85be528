//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// cell is the searches for one bug in one column.
type cell struct {
	bug    bug
	column column
	// budget is the CPU time of a search, and limit that of the whole cell.
	budget, limit time.Duration
	starts        int
	// path is the start of the names of its files.
	path     string
	manifest manifest

	// times has the CPU time of each search. That of a miss is the budget.
	times []time.Duration
	// finds is how many of the tries met the bug. A try is a seed of a sweep, or a search of explore.
	finds, tries int
	// others are the failures that were not the bug, by their messages without numbers.
	others map[string]*otherFailure
}

type otherFailure struct {
	message, replay string
	count           int
}

func newCell(o options, b bug, col column) (c *cell, err error) {
	c = &cell{bug: b, column: col, budget: o.budget, limit: o.limit, starts: o.starts, others: map[string]*otherFailure{}}
	if c.path, err = filepath.Abs(filepath.Join(o.dir, c.name())); err != nil {
		return nil, err
	}
	c.manifest, err = layOut(c.path, o.runner, b, col)
	return c, err
}

func (c *cell) name() string { return c.bug.name + "." + c.column.name }

func (c *cell) measure(ctx context.Context, first int) error {
	search := c.sweep
	if c.column.explore {
		search = c.explore
	}
	if err := search(ctx, first); err != nil {
		return err
	}
	summary := fmt.Sprintf("%s: %s", c.name(), c)
	for _, key := range slices.Sorted(maps.Keys(c.others)) {
		other := c.others[key]
		summary += fmt.Sprintf("\n  also %d like %s: %.200q", other.count, other.replay, other.message)
	}
	log.Print(summary)
	return nil
}

var numbers = regexp.MustCompile(`\w*\d\w*`)

// isTheBug judges a failure, and remembers it if it is another.
func (c *cell) isTheBug(message, replay string) bool {
	if c.bug.pattern.MatchString(message) {
		return true
	}
	key := numbers.ReplaceAllString(message, "0")
	if c.others[key] == nil {
		c.others[key] = &otherFailure{message: message, replay: replay}
	}
	c.others[key].count++
	return false
}

func (c *cell) median() time.Duration {
	times := slices.Sorted(slices.Values(c.times))
	return (times[(len(times)-1)/2] + times[len(times)/2]) / 2
}

// String gives the median, and the tries that found the bug. The median is a lower bound if a miss is part of it.
func (c *cell) String() string {
	bound := ""
	if slices.Sorted(slices.Values(c.times))[len(c.times)/2] == c.budget {
		bound = "> "
	}
	return fmt.Sprintf("%s%s (%d/%d)", bound, seconds(c.median().Seconds()), c.finds, c.tries)
}
