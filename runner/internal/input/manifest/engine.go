package manifest

import (
	"errors"

	"github.com/seedfall/seedfall/engine"
)

// Engine says which compiler runs guests. It changes no result. It is empty if the user has not chosen.
type Engine string

// The engines.
const (
	Auto   Engine = "auto"
	Wazero Engine = "wazero"
)

// Options are the engine's options for this choice.
func (e Engine) Options() engine.LoadOptions { return engine.LoadOptions{Wazero: e == Wazero} }

// Set implements pflag.Value.
func (e *Engine) Set(name string) error {
	if Engine(name) != Auto && Engine(name) != Wazero {
		return errors.New("write auto or wazero")
	}
	*e = Engine(name)
	return nil
}

// Type implements pflag.Value.
func (e *Engine) Type() string { return "engine" }

func (e *Engine) String() string { return string(*e) }

// EngineWarnings says when to warn that a guest is not running in the fastest way. Such a warning is about the host, so
// it goes to the console and never into a result.
type EngineWarnings int

const (
	// WarnAlways is for a command that a user has typed, and for a worker.
	WarnAlways EngineWarnings = iota
	// WarnIfNew does not repeat a warning that was given when the guest was prepared. It is for the steps of a build,
	// of which there may be thousands.
	WarnIfNew
	// WarnNever is for a test, whose log is cached.
	WarnNever
)
