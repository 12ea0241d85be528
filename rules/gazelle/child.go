package gazelle

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/seedfall/seedfall/internal/child"
)

// Jsonnet can overflow Go's stack, and cannot be stopped. So a child process, which is gazelle again, evaluates each config.

const childRole = "gazelle"

type request struct{ Root, File string }

type reply struct {
	Binaries, Imports []string
	Mistake           string
}

// An extension cannot change gazelle's main function, so the child does its work here. Serve does not return.
func init() {
	if child.Role() != childRole {
		return
	}
	debug.SetMaxStack(maxStack)
	child.Serve(func(r request, send func(reply)) {
		if n, err := evaluate(r.Root, r.File); err != nil {
			send(reply{Mistake: err.Error()})
		} else {
			send(reply{Binaries: n.binaries, Imports: n.imports})
		}
	})
}

func evaluateInChild(root, file string) (needs, error) {
	process, err := child.Start[request, reply](childRole)
	if err != nil {
		return needs{}, err
	}
	defer process.Close()
	var got reply
	err = process.Call(context.Background(), request{root, file}, maxTime, func(r reply) bool { got = r; return true })
	crash, crashed := errors.AsType[*child.Crash](err)
	switch {
	case errors.Is(err, child.ErrWatchdog):
		return needs{}, fmt.Errorf("not evaluated after %v, the limit", maxTime)
	case crashed && strings.Contains(crash.Stderr, "stack overflow"):
		return needs{}, errors.New("nests or recurses too deeply")
	case err != nil:
		return needs{}, fmt.Errorf("evaluating it: %w", err)
	case got.Mistake != "":
		return needs{}, errors.New(got.Mistake)
	}
	return needs{got.Binaries, got.Imports}, nil
}
