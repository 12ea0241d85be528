// Package tools finds the command for a mode, so that every front end offers the same commands. Each of them is a
// package below this one.
package tools

import (
	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/tools/cause"
	"github.com/seedfall/seedfall/runner/internal/tools/debug"
	"github.com/seedfall/seedfall/runner/internal/tools/doctor"
	"github.com/seedfall/seedfall/runner/internal/tools/explore"
	"github.com/seedfall/seedfall/runner/internal/tools/pin"
	"github.com/seedfall/seedfall/runner/internal/tools/replay"
	"github.com/seedfall/seedfall/runner/internal/tools/session"
	"github.com/seedfall/seedfall/runner/internal/tools/shrink"
	"github.com/seedfall/seedfall/runner/internal/tools/update"
	"github.com/seedfall/seedfall/runner/internal/tools/verify"
)

// Forking has the commands that fork worlds. Their runs share memory, so each does all its work in one child process.
var Forking = map[manifest.Mode]func(*manifest.Manifest) *cobra.Command{
	manifest.Shrink: shrink.Command, manifest.Cause: cause.Command, manifest.Explore: explore.Command,
	manifest.Verify: verify.Command, manifest.Pin: pin.Command,
}

// Command returns the command for the manifest's mode, or nil if that is not one of manifest.ToolModes.
func Command(m *manifest.Manifest) *cobra.Command {
	switch {
	case m.Mode == manifest.Doctor:
		return doctor.Command(m)
	case m.Mode == manifest.Update:
		return update.Command(m)
	case m.Mode == manifest.Replay:
		return replay.Command(m)
	case m.Mode == manifest.Debug:
		return session.Supervised(debug.Command(m))
	case Forking[m.Mode] != nil:
		return session.Supervised(Forking[m.Mode](m))
	}
	return nil
}
