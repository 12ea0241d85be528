// Package child runs work in a copy of this program, under a wall-clock watchdog.
//
// Native wasm code cannot be preempted, so a guest that spins blocks the garbage collector and with it any watchdog
// in the same process. Nor can Go recover from running out of memory or stack. A parent survives all three.
//
// A Process answers requests one at a time, as for seeds. A Command does a whole command's work, as for the tools.
package child

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// roleFlag starts the only argument of a child.
const roleFlag = "--seedfall-child="

// maxStderr is how much of a child's stderr is kept. The start of a Go crash is the part that matters.
const maxStderr = 8 << 10

// Role returns what this process was started to do, or "" if it is not a child. A program that starts children must
// check it before anything else, and run that role's main function.
func Role() string {
	if len(os.Args) == 2 {
		if role, ok := strings.CutPrefix(os.Args[1], roleFlag); ok {
			return role
		}
	}
	return ""
}

// Serve is the main function of a child. It handles requests one at a time, and exits when its parent has gone.
func Serve[Request, Reply any](handle func(request Request, reply func(Reply))) {
	out := bufio.NewWriter(os.Stdout)
	os.Stdout = os.Stderr // A stray print must not break the protocol.
	requests := make(chan Request)
	go func() {
		for decoder := gob.NewDecoder(os.Stdin); ; {
			var request Request
			if decoder.Decode(&request) != nil {
				os.Exit(0)
			}
			requests <- request
		}
	}()
	encoder := gob.NewEncoder(out)
	for request := range requests {
		handle(request, func(reply Reply) {
			if err := errors.Join(encoder.Encode(reply), out.Flush()); err != nil {
				fmt.Fprintln(os.Stderr, err)
				os.Exit(1)
			}
		})
	}
}

// ErrWatchdog says that a child was killed for taking too long.
var ErrWatchdog = errors.New("the watchdog fired")

// Crash says that a child died.
type Crash struct {
	// Status is how it ended, and Stderr the start of what it printed.
	Status, Stderr string
}

func (c *Crash) Error() string { return strings.TrimSpace(c.Status + "\n" + c.Stderr) }

// Process is a running child. It is not safe for concurrent use.
type Process[Request, Reply any] struct {
	cmd     *exec.Cmd
	encoder *gob.Encoder
	decoder *gob.Decoder
	stderr  prefixBuffer
}

// Start starts a child whose Role is role.
func Start[Request, Reply any](role string) (*Process[Request, Reply], error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	p := &Process[Request, Reply]{cmd: exec.Command(self, roleFlag+role)}
	p.cmd.Args[0] = "seedfall"
	p.cmd.SysProcAttr = attributes()
	p.cmd.Stderr = &p.stderr
	in, err := p.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.encoder, p.decoder = gob.NewEncoder(in), gob.NewDecoder(out)
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	return p, nil
}

// Call sends a request, and passes on replies until receive reports the last. The child may take limit in all, not
// counting the time spent in receive. After an error, which is ErrWatchdog, a *Crash or ctx's, the child is gone.
func (p *Process[Request, Reply]) Call(ctx context.Context, request Request, limit time.Duration, receive func(Reply) (last bool)) error {
	stopKiller := context.AfterFunc(ctx, p.kill)
	err := p.exchange(request, limit, receive)
	if !stopKiller() {
		p.Close()
		return ctx.Err()
	}
	return err
}

func (p *Process[Request, Reply]) exchange(request Request, limit time.Duration, receive func(Reply) bool) error {
	err := p.encoder.Encode(request)
	for err == nil {
		var reply Reply
		start := time.Now()
		watchdog := time.AfterFunc(limit, p.kill)
		err = p.decoder.Decode(&reply)
		if !watchdog.Stop() {
			p.Close()
			return ErrWatchdog
		}
		limit -= time.Since(start)
		if err == nil && receive(reply) {
			return nil
		}
	}
	p.Close()
	return &Crash{Status: p.cmd.ProcessState.String(), Stderr: string(p.stderr)}
}

// Close ends the child, and waits for it. It may be called again.
func (p *Process[Request, Reply]) Close() {
	p.kill()
	_ = p.cmd.Wait() // It was killed, or Call has the status.
}

func (p *Process[Request, Reply]) kill() { _ = p.cmd.Process.Kill() } // It fails only if the child is already dead.

// prefixBuffer keeps the start of what is written to it.
type prefixBuffer []byte

func (h *prefixBuffer) Write(b []byte) (int, error) {
	*h = append(*h, b[:min(len(b), maxStderr-len(*h))]...)
	return len(b), nil
}
