// Package status defines the exit statuses of the seedfall command, and errors that carry one.
package status

import (
	"errors"
	"fmt"

	"github.com/seedfall/seedfall/engine"
)

// Code is an exit status. A command returns it as an error when it has already printed the reason.
type Code int

// The exit statuses.
const (
	Pass     Code = 0
	Failure  Code = 1
	BadInput Code = 2
	NoAnswer Code = 3
)

func (c Code) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// Err is c as an error, or nil for Pass.
func (c Code) Err() error {
	if c == Pass {
		return nil
	}
	return c
}

// OfVerdict returns the exit status for a run's verdict.
func OfVerdict(verdict engine.Verdict) Code {
	switch verdict {
	case engine.Pass:
		return Pass
	case engine.Fail:
		return Failure
	}
	return NoAnswer
}

type badInput struct{ error }

func (b badInput) Unwrap() error { return b.error }

// Badf returns an error for a mistake that the user must fix, in a flag, a config or a file. Its status is BadInput.
func Badf(format string, args ...any) error { return badInput{fmt.Errorf(format, args...)} }

// Of returns the exit status of a command that returned err.
func Of(err error) Code {
	if err == nil {
		return Pass
	}
	if code, ok := errors.AsType[Code](err); ok {
		return code
	}
	if _, ok := errors.AsType[badInput](err); ok {
		return BadInput
	}
	return NoAnswer
}
