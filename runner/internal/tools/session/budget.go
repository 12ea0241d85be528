package session

import (
	"errors"
	"strconv"
	"time"
)

// budget is a number of runs, or a wall-clock time.
type budget struct {
	runs int
	time time.Duration
}

func (b *budget) Type() string { return "budget" }

func (b *budget) String() string {
	if b.time > 0 {
		return b.time.String()
	}
	return strconv.Itoa(b.runs)
}

func (b *budget) Set(s string) error {
	if runs, err := strconv.Atoi(s); err == nil && runs > 0 {
		*b = budget{runs: runs}
	} else if limit, err := time.ParseDuration(s); err == nil && limit > 0 {
		*b = budget{time: limit}
	} else {
		return errors.New("write a number of runs such as 500, or a time such as 90s or 8h")
	}
	return nil
}
