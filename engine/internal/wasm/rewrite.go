// Package wasm rewrites a linked Go program into a guest that the engine can meter, suspend, copy and reuse.
//
// Go keeps its stacks in linear memory and can unwind the wasm stack at any call, which is how it switches
// goroutines. The rewriter lets the engine ask for that at any call into the host, after which memory and a few
// globals are the whole state of the process. It also charges fuel, makes NaNs canonical, and moves the data out
// into an image. All of that is part of the machine and shows in traces, and the result is the same on every host.
// Optimising is left to package ir.
//
// Go numbers the points in a wasm function at which it can be entered or stopped. This package calls such a number a
// place: it is the low 16 bits of a PC, and the runtime's table maps it to a line. A segment is the code from one place
// that can be jumped to up to the next (graph.go).
package wasm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/overlays/abi"
)

// What a guest imports and exports. Its globals are exported under their numbers.
const (
	HostModule   = "seedfall"
	ImportCall   = "call"
	ImportFuel   = "fuel" // still declared, so that function indices stay, but never called
	ExportStart  = "start"
	ExportResume = "resume"
)

// Guest is a rewritten program.
type Guest struct {
	// Code is a module whose memory the engine supplies and sizes.
	Code []byte
	// Data is the start of that memory, which is Size bytes long when a process starts.
	Data []byte
	Size uint64

	Coverage Coverage
}

// Options change how fast a guest runs, and nothing else.
type Options struct {
	// Unmarked leaves out the marks of coverage, to show what they cost.
	Unmarked bool
	// Probes, if set, says where the debugger wants them.
	Probes probe.Planner
}

// rewriter holds what rewriting one function needs to know of the others.
type rewriter struct {
	*module
	Options
	// Indices of functions.
	call, fuel                int
	start, resume             int
	asyncPreempt, deferReturn int
	refuel, yield, hit        int

	lines    *lineTable
	coverage Coverage
	// stops counts those that have been added.
	stops int
}

// Rewrite makes a Guest of a program that was built with the overlays.
func Rewrite(program []byte, options Options) (*Guest, error) {
	m, err := decodeModule(program)
	if err != nil {
		return nil, err
	}
	w := &rewriter{module: m, Options: options}
	if err := w.findImports(); err != nil {
		return nil, err
	}
	if err := w.checkGlobals(GlobalFuel); err != nil {
		return nil, err
	}
	if err := w.findFunctions(); err != nil {
		return nil, err
	}
	if err := w.startCoverage(); err != nil {
		return nil, err
	}
	original := len(m.bodies)
	if w.addFuelFunctions(); w.Probes != nil {
		w.addProbeFunction()
	}
	for i, body := range m.bodies[:original] {
		index := len(m.imports) + i
		f, err := decodeFunction(body, m.params[m.types[i]])
		if err == nil {
			err = checkIndices(f, len(m.imports)+original)
		}
		if err == nil {
			err = w.rewriteFunction(index, f)
		}
		if err != nil {
			return nil, fmt.Errorf("function %q: %w", m.names[index], err)
		}
		m.bodies[i] = f.encode(nil)
	}
	w.exposeState()
	w.finishCoverage()
	return &Guest{Code: m.encode(), Data: m.data, Size: uint64(m.pages) << 16, Coverage: w.coverage}, nil
}

func (w *rewriter) findImports() error {
	w.call = slices.Index(w.imports, HostModule+"."+ImportCall)
	w.fuel = slices.Index(w.imports, HostModule+"."+ImportFuel)
	if w.call < 0 {
		return errors.New("it was not built with seedfall's overlay of the standard library")
	}
	for i, name := range w.imports {
		if i != w.call && i != w.fuel {
			return fmt.Errorf("it imports %q (a go:wasmimport), but a guest can reach only the simulated Linux", name)
		}
	}
	return nil
}

func (w *rewriter) findFunctions() error {
	for _, wanted := range []struct {
		name  string
		index *int
	}{
		{"_rt0_wasm_wasip1", &w.start}, {"wasm_pc_f_loop", &w.resume},
		{"runtime.asyncPreempt", &w.asyncPreempt}, {"runtime.deferreturn", &w.deferReturn},
	} {
		for i := range w.bodies {
			if w.names[len(w.imports)+i] == wanted.name {
				*wanted.index = len(w.imports) + i
				break
			}
		}
		if *wanted.index == 0 {
			return fmt.Errorf("it has no function %s; is it a main package?", wanted.name)
		}
	}
	return nil
}

func (w *rewriter) rewriteFunction(index int, f *Function) error {
	if w.replaceByteFunction(index, f) {
		return nil
	}
	if w.Probes != nil {
		sites, err := w.placeProbes(index, f)
		if err != nil {
			return err
		}
		defer w.expandProbes(index, f, sites)
	}
	w.rewriteInstructions(f)
	if slices.Contains(f.Code, with(OpCall, w.call)) {
		return w.suspendOnRequest(f)
	}
	if index == w.resume {
		// Its loop turns once for each frame that is resumed, and being suspended must cost a guest nothing.
		return nil
	}
	g := w.parseGraph(f)
	if g == nil {
		w.meterWithoutGraph(f)
		return nil
	}
	w.locateEmptyLoops(index, g)
	w.cover(index, g)
	w.addStops(index, f, g)
	w.meter(index, f, g)
	w.tryIntrinsicFirst(index, g)
	g.emit(f)
	return nil
}

// suspendOnRequest makes the wrapper of the host call unwind the stack if the host has set the pause flag. A Go
// function's result says whether to unwind, and the wrapper's is a constant 0.
func (w *rewriter) suspendOnRequest(f *Function) error {
	// The wrapper is not metered, so it must have no way to keep running.
	straight := !slices.ContainsFunc(f.Code, func(in Instr) bool {
		return in.Op == OpLoop || in.Op == OpCallIndirect || in.Op == OpCall && in.Arg != int64(w.call)
	})
	for i := len(f.Code) - 1; straight && i > 0; i-- {
		if f.Code[i].Op == OpReturn && f.Code[i-1] == with(OpI32Const, 0) {
			f.Code[i-1] = with(OpGlobalGet, GlobalPause)
			return nil
		}
	}
	return errors.New("it is not the wrapper of an import as the Go releases that seedfall knows emit it")
}

// exposeState adds the fuel, exports what the engine drives, and leaves the size of memory to it.
func (w *rewriter) exposeState() {
	const mutable, maxPages = 1, 1<<16 - 1
	globals := Globals
	if w.Probes != nil {
		globals += ProbeGlobals
	}
	w.extend(sectionGlobal, globals-GlobalFuel, bytes.Repeat([]byte{byte(I64), mutable, byte(OpI64Const), 0, byte(OpEnd)}, globals-GlobalFuel))
	w.sections[sectionMemory] = appendUint([]byte{1, 1, 1}, maxPages)
	w.export(w.start, w.resume, globals)
}

func (m *module) export(start, resume, globals int) {
	const function, memory, global = 0, 2, 3
	exports := appendUint(nil, 3+globals)
	export := func(name string, kind byte, index int) {
		exports = appendUint(append(appendSized(exports, name), kind), index)
	}
	export(ExportStart, function, start)
	export(ExportResume, function, resume)
	export("memory", memory, 0)
	for i := range globals {
		export(strconv.Itoa(i), global, i)
	}
	m.sections[sectionExport] = exports
}

// guestMagic opens an encoded Guest. Guests are build outputs, so no release need read another's.
var guestMagic = "seedfall guest " + strconv.Itoa(abi.Version) + "\n"

// Encode returns the Guest as one file.
func (g *Guest) Encode() []byte {
	return g.Coverage.encode(appendSized(appendSized(binary.LittleEndian.AppendUint64([]byte(guestMagic), g.Size), g.Data), g.Code))
}

// Decode undoes Encode. The Guest shares the bytes of file.
func Decode(file []byte) (*Guest, error) {
	rest, ok := bytes.CutPrefix(file, []byte(guestMagic))
	r := reader{rest: rest}
	g := &Guest{Size: uint64(r.fixed(8)), Data: r.sized(), Code: r.sized(), Coverage: decodeCoverage(&r)}
	if !ok || r.err != nil || g.Size > maxData || g.Size < 1<<16 || uint64(len(g.Data)) > g.Size {
		return nil, errors.New("it is not a guest that this release of seedfall has prepared")
	}
	return g, nil
}
