package machine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/engine/internal/native"
	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// nativeCode is a guest that package native has compiled.
type nativeCode struct {
	*native.Text
	listing func() (*wasm.Listing, error)
	probed  bool
}

func nativeFile(dir string) string { return filepath.Join(dir, "amd64") }

func compileNative(guest *wasm.Guest) (*native.Code, error) {
	listing, err := guest.List()
	if err != nil {
		return nil, err
	}
	return native.Compile(listing)
}

func loadNative(guest *wasm.Guest, dir string) (_ compiled, precompiled bool, err error) {
	var code *native.Code
	if file, missing := os.ReadFile(nativeFile(dir)); dir != "" && missing == nil {
		precompiled = true
		code, err = native.Decode(file)
	} else {
		code, err = compileNative(guest)
	}
	if err != nil {
		return nil, false, err
	}
	text, err := code.Map()
	if err != nil {
		return nil, false, err
	}
	n := &nativeCode{text, sync.OnceValues(guest.List), guest.Probed()}
	return n, precompiled, n.describeToPerf()
}

// describeToPerf names the guest's functions for Linux's perf, if the environment asks.
func (n *nativeCode) describeToPerf() error {
	if os.Getenv("SEEDFALL_PERF_MAP") == "" {
		return nil
	}
	listing, err := n.listing()
	if err != nil {
		return err
	}
	stubsEnd, _ := n.Extent(listing.Imports())
	text := fmt.Appendf(nil, "%x %x stubs\n", n.Address(), stubsEnd)
	for function := listing.Imports(); function < listing.Len(); function++ {
		start, end := n.Extent(function)
		text = fmt.Appendf(text, "%x %x %s\n", n.Address()+uintptr(start), end-start, listing.Name(function))
	}
	file, err := os.OpenFile(fmt.Sprintf("/tmp/perf-%d.map", os.Getpid()), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

type nativeCore struct {
	*nativeCode
	in      *instance
	context *native.Context
	host    func() uint64
}

func (n *nativeCode) instantiate(in *instance) error {
	if err := in.reserve(memory.Options{Below: native.StackSize, Reach: native.Reach}); err != nil {
		return err
	}
	c := &nativeCore{nativeCode: n, in: in, context: native.ContextIn(in.space.Below())}
	c.host = func() uint64 {
		result := in.cpu.hostCall(&c.context.Arguments)
		c.context.Size = in.space.End()
		return result
	}
	if n.probed {
		in.probes = &c.context.Probes
		c.host = func() uint64 {
			result := in.cpu.probedHostCall(&c.context.Arguments)
			c.context.Size = in.space.End()
			return result
		}
	}
	in.core, in.globals = c, &c.context.Globals
	return nil
}

func (c *nativeCore) run(resume bool) (trap string, err error) {
	defer func() {
		if reason := recover(); reason != nil {
			if err, _ = reason.(error); !errors.Is(err, errHalt) {
				panic(reason)
			}
		}
	}()
	c.context.Size = c.in.space.End()
	kind, function := c.Run(c.context, resume, c.host)
	if function < 0 {
		return "", nil
	}
	listing, err := c.listing()
	if err != nil {
		return "", err
	}
	return kind.In(listing.Name(function)), nil
}
