package kernel

import (
	"regexp"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file decides whether a program failed because the simulator does not support something, or through a bug of
// its own. A refused call alone proves nothing, since programs often try a call and then do without it. So the
// simulator is blamed only if the program gave up right after a refusal, or if its error message names one.

// refusal is the last unsupported request on a host. It is cleared once the program goes on with other work.
type refusal struct {
	// what describes the request, or is empty if there is no refusal.
	what string
	at   plan.Duration
	// ofOption is whether it was a socket option.
	ofOption bool
}

// maxCleanupTime is how long a process may take from a refusal to the failure that it causes.
const maxCleanupTime = 100 * plan.Millisecond

// cleanupCalls are the calls with which a program reports an error and cleans up. Formatting a time opens a file.
var cleanupCalls = []string{
	"write", "writev", "close", "fcntl", "fsync", "munmap", "unlinkat", "openat", "clock_gettime", "getpid", "exit_group",
}

// socketSetupCalls are the calls with which a program sets up a socket. It often tries all its options before it looks at
// their errors.
var socketSetupCalls = []string{"setsockopt", "getsockopt", "getsockname", "getpeername", "shutdown"}

// noteUnsupported records a request that the simulator answers with an error because it does not support it.
func (h *Host) noteUnsupported(what string) {
	const maxKinds = 64
	counts := h.Env.Unsupported
	if _, seen := counts[what]; seen || len(counts) < maxKinds {
		counts[what]++
	}
	h.refusal, h.Env.lastUnsupported = refusal{what: what, at: h.Env.Now}, what
}

// noteUnsupportedOption is noteUnsupported for a socket option.
func (h *Host) noteUnsupportedOption(what string) {
	h.noteUnsupported(what)
	h.refusal.ofOption = true
}

// forgetUnlessCleanup comes before each system call while there is a refusal. Any call that is not part of giving up
// shows that the program has coped with the refusal.
func (r *refusal) forgetUnlessCleanup(number uint32) {
	if int(number) >= len(linux.CallNames) {
		return
	}
	name := linux.CallNames[number]
	if !slices.Contains(cleanupCalls, name) && (!r.ofOption || !slices.Contains(socketSetupCalls, name)) {
		*r = refusal{}
	}
}

// RecentUnsupported returns the request that was refused a moment ago, if the process has only cleaned up since.
func (h *Host) RecentUnsupported() string {
	if h.Env.Now-h.refusal.at > maxCleanupTime {
		return ""
	}
	return h.refusal.what
}

// refusalErrors are Go's messages for the error numbers that unsupported requests return.
var refusalErrors = []string{
	"function not implemented", "operation not supported", "protocol not available", "protocol not supported",
	"socket: operation not permitted",
}

// otherPrograms is what a machine lacks if it has no image.
const otherPrograms = "programs other than those in binaries"

var missingProgram = regexp.MustCompile(`executable file not found in \$PATH|fork/exec \S+: no such file or directory`)

var systemFile = regexp.MustCompile(`\s(/(?:proc|sys)/\S+): no such file or directory`)

// MissingFeature returns the unsupported feature that a program's error message is about, or "".
func (e *Env) MissingFeature(text string) string {
	if missingProgram.MatchString(text) {
		return otherPrograms
	}
	if match := systemFile.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	if slices.ContainsFunc(refusalErrors, func(words string) bool { return strings.Contains(text, words) }) {
		return e.lastUnsupported
	}
	return ""
}
