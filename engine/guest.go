package engine

import (
	"bytes"

	"github.com/seedfall/seedfall/engine/internal/machine"
	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/internal/image"
)

// Prepare rewrites a program that was linked for wasip1 with seedfall's overlays.
func Prepare(linked []byte) ([]byte, error) {
	guest, err := wasm.Rewrite(linked, wasm.Options{})
	if err != nil {
		return nil, err
	}
	return guest.Encode(), nil
}

// LoadOptions choose how a guest is compiled. They change its speed, and never a trace.
type LoadOptions struct {
	// Wazero runs it on wazero, even on a host that has a faster compiler.
	Wazero bool
}

// Precompile stores in dir the native code of what Prepare returned.
func Precompile(prepared []byte, dir string) error {
	_, err := LoadOptions{}.Precompile(prepared, dir)
	return err
}

// Precompile is the package's Precompile with these options. fallback is as for Guest.Fallback.
func (o LoadOptions) Precompile(prepared []byte, dir string) (fallback string, err error) {
	guest, err := wasm.Decode(prepared)
	if err != nil {
		return "", err
	}
	return machine.Options(o).Precompile(guest, dir)
}

// Guest is a program that is ready to run. Worlds on several goroutines may share one.
type Guest struct {
	program *machine.Program
	marks   wasm.Coverage
	// image is set instead of program for a Linux program.
	image *guestImage
	// hasX509 and ordersRequestFaults say that it has linked crypto/x509, and a function of sim that directs a fault at a request.
	hasX509, ordersRequestFaults bool
}

// LoadGuest loads what Prepare returned, or what seedfall_image has stored. It compiles the former, unless Precompile
// filled dir for this kind of host. It never writes to dir, which may be empty.
func LoadGuest(prepared []byte, dir string) (*Guest, error) {
	return LoadOptions{}.LoadGuest(prepared, dir)
}

// LoadGuest is the package's LoadGuest with these options.
func (o LoadOptions) LoadGuest(prepared []byte, dir string) (*Guest, error) {
	if image.Is(prepared) {
		return loadImage(prepared)
	}
	guest, err := wasm.Decode(prepared)
	if err != nil {
		return nil, err
	}
	program, err := machine.Options(o).Load(guest, dir)
	if err != nil {
		return nil, err
	}
	// The data has the name of every function that was linked, for tracebacks.
	links := func(name string) bool { return bytes.Contains(guest.Data, []byte(name)) }
	return &Guest{
		program: program, marks: wasm.Coverage{Address: guest.Coverage.Address, Count: guest.Coverage.Count},
		hasX509: links("crypto/x509.init"), ordersRequestFaults: links("/sim.strikeNext"),
	}, nil
}

// Precompiled reports whether LoadGuest found the native code in its directory.
func (g *Guest) Precompiled() bool { return g.image != nil || g.program.Precompiled }

// Fallback says why the Guest runs on wazero although that was not asked for, or else is empty. It is a fact about the
// host, so keep it out of anything that is cached.
func (g *Guest) Fallback() string {
	if g.image != nil {
		return ""
	}
	return g.program.Fallback
}

// Trim frees the memory that closed Worlds have left for the next ones to reuse.
func (g *Guest) Trim() error {
	if g.image != nil {
		return nil
	}
	return g.program.Trim()
}

// Close frees the Guest, once every World that uses it is closed.
func (g *Guest) Close() error {
	if g.image != nil {
		g.image.Close()
		return nil
	}
	return g.program.Close()
}
