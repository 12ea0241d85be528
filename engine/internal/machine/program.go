// Package machine runs guests: it compiles them, pools their instances, turns fuel into virtual time, and suspends a
// process whenever the rest of the world has to catch up with it.
package machine

import (
	"errors"
	"os"
	"runtime"
	"sync"

	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/engine/internal/native"
	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// Portable reports whether the environment turns off every fast path that only some hosts have.
func Portable() bool { return os.Getenv("SEEDFALL_PORTABLE") != "" }

// Native reports whether guests are compiled by package native, and not by wazero.
func Native() bool { return native.Supported() && !Portable() }

// Program is a compiled guest. Worlds on several goroutines may share one.
type Program struct {
	// Precompiled is whether its code came from Precompile.
	Precompiled bool
	// Fallback says why it runs on wazero although that was not asked for, or else is empty.
	Fallback string

	compiled compiled
	image    *memory.Image

	mu   sync.Mutex
	idle []*instance
}

// compiled is a guest's code, from either compiler.
type compiled interface {
	// instantiate gives in its space and its core.
	instantiate(in *instance) error
	Close() error
}

// Options choose the compiler.
type Options struct {
	// Wazero leaves package native unused.
	Wazero bool
}

// tryNative calls use, unless package native is not to be used. If that fails or the host cannot use the package,
// fallback says why.
func (o Options) tryNative(use func() error) (ok bool, fallback string) {
	switch {
	case o.Wazero:
		return false, ""
	case Portable():
		return false, "SEEDFALL_PORTABLE is set"
	case runtime.GOOS != "linux" || runtime.GOARCH != "amd64":
		return false, "the faster compiler needs linux/amd64, and this host is " + runtime.GOOS + "/" + runtime.GOARCH
	case !native.Supported():
		return false, "the faster compiler needs a CPU with BMI1, BMI2, POPCNT and SSE4.1"
	}
	if err := use(); err != nil {
		return false, "the faster compiler failed: " + err.Error()
	}
	return true, ""
}

// Precompile stores a guest's machine code in dir. fallback is as in a Program.
func (o Options) Precompile(guest *wasm.Guest, dir string) (fallback string, err error) {
	var code *native.Code
	ok, fallback := o.tryNative(func() (err error) {
		code, err = compileNative(guest)
		return err
	})
	if ok {
		return "", os.WriteFile(nativeFile(dir), code.Encode(), 0o644)
	}
	return fallback, precompileWazero(guest, dir)
}

// Load compiles a guest, unless dir has its code from Precompile.
func (o Options) Load(guest *wasm.Guest, dir string) (p *Program, err error) {
	p = &Program{image: memory.NewImage(guest.Data, guest.Size)}
	ok, fallback := o.tryNative(func() (err error) {
		p.compiled, p.Precompiled, err = loadNative(guest, dir)
		return err
	})
	if ok {
		return p, nil
	}
	p.Fallback = fallback
	if p.compiled, p.Precompiled, err = loadWazero(guest, dir); err != nil {
		return nil, err
	}
	return p, nil
}

// Close frees the Program. No process may be running it.
func (p *Program) Close() error {
	return errors.Join(p.compiled.Close(), p.closeIdle())
}

func (p *Program) closeIdle() (err error) {
	for _, in := range p.idle {
		err = errors.Join(err, in.space.Close())
	}
	p.idle = nil
	return err
}

// Trim frees the memory of the instances that no process is using.
func (p *Program) Trim() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, ok := p.compiled.(*wazeroCode); !ok {
		return p.closeIdle()
	}
	// wazero holds every module that it has made, so its instances are reset and kept.
	for _, in := range p.idle {
		err = errors.Join(err, in.space.Load(p.image))
	}
	return err
}

// acquire returns an instance whose memory is image.
func (p *Program) acquire(image *memory.Image) (*instance, error) {
	in, err := p.take()
	if err != nil {
		return nil, err
	}
	if err := in.space.Load(image); err != nil {
		return nil, errors.Join(err, in.space.Close())
	}
	return in, nil
}

func (p *Program) take() (*instance, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		in := p.idle[last]
		p.idle = p.idle[:last]
		return in, nil
	}
	in := &instance{}
	return in, p.compiled.instantiate(in)
}

func (p *Program) release(in *instance) {
	in.cpu = nil
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, in)
}
