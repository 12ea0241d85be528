package wasm

import (
	"errors"
	"slices"
)

// Listing gives a compiler access to the functions of a Guest. The imports have the first numbers, as in wasm.
type Listing struct {
	m *module
	// Start and Resume are the functions that the engine calls.
	Start, Resume int
}

// Signature is the type of a function.
type Signature struct{ Params, Results []ValueType }

// List decodes a Guest's code, apart from the bodies of its functions.
func (g *Guest) List() (*Listing, error) {
	m, err := decodeModule(g.Code)
	if err != nil {
		return nil, err
	}
	w := &rewriter{module: m}
	if err := errors.Join(w.findImports(), w.findFunctions(), m.checkGlobals(m.globals())); err != nil {
		return nil, err
	}
	return &Listing{m, w.start, w.resume}, nil
}

// Globals returns how many there are: ProbeGlobals more in a guest with probes.
func (l *Listing) Globals() int64 { return l.m.globals() }

// RefuelFunction returns the function that asks the host for fuel, and does nothing else.
func (l *Listing) RefuelFunction() int {
	if l.ProbeFunction() >= 0 {
		return l.ProbeFunction() - fuelFunctions
	}
	return l.Len() - fuelFunctions
}

// ProbeFunction returns the function that probes call, or -1.
func (l *Listing) ProbeFunction() int {
	if l.Globals() == Globals {
		return -1
	}
	return l.Len() - 1
}

// Imports returns how many functions have no body.
func (l *Listing) Imports() int { return len(l.m.imports) }

// Len returns the number of functions.
func (l *Listing) Len() int { return len(l.m.imports) + len(l.m.bodies) }

// Table returns the first slot that call_indirect can use, and how many there are. They follow the order of the bodies.
func (l *Listing) Table() (first uint32, slots int) { return l.m.firstSlot, l.m.slots }

// Name returns a function's name as the linker spells it.
func (l *Listing) Name(function int) string { return l.m.names[function] }

// Type returns the Signature with an index, which may be out of range.
func (l *Listing) Type(index int) (Signature, bool) {
	if index >= len(l.m.params) {
		return Signature{}, false
	}
	return Signature{l.m.params[index], l.m.results[index]}, true
}

// Signature returns the type of a function.
func (l *Listing) Signature(function int) Signature {
	types := l.m.importTypes
	if function >= len(types) {
		function, types = function-len(types), l.m.types
	}
	s, _ := l.Type(int(types[function]))
	return s
}

// Size returns how many bytes the body of a function has.
func (l *Listing) Size(function int) int { return len(l.m.bodies[function-len(l.m.imports)]) }

// Body decodes a function that is not an import.
func (l *Listing) Body(function int) (*Function, error) {
	return decodeFunction(l.m.bodies[function-len(l.m.imports)], l.Signature(function).Params)
}

// IsGo reports whether this is the type of every compiled Go function: it takes where to resume, and returns whether
// to unwind.
func (s Signature) IsGo() bool {
	return len(s.Params) == 1 && len(s.Results) == 1 && s.Params[0] == I32 && s.Results[0] == I32
}

var reloadSP = []Instr{with(OpGlobalGet, GlobalSP), with(OpLocalSet, localSP)}

// copiesSP reports whether the function starts by copying the stack pointer to local 1.
func (f *Function) copiesSP() bool { return len(f.Code) > 2 && slices.Equal(f.Code[:2], reloadSP) }

// MirrorsSP reports whether local 1 of a function always equals the stack pointer, so that one register can hold both.
// It does if they are only ever set together, and the local is loaded again after each call. The host never moves it.
func (l *Listing) MirrorsSP(f *Function) bool {
	if !f.copiesSP() || f.Params > localSP || f.Locals[localSP] != I32 {
		return false
	}
	// The code starts with a global.get and ends with an end, so the others all have two neighbours.
	for i, in := range f.Code {
		ok := true
		switch {
		case in == with(OpLocalSet, localSP):
			ok = f.Code[i-1] == with(OpGlobalGet, GlobalSP)
		case in == with(OpLocalTee, localSP):
			ok = f.Code[i+1] == with(OpGlobalSet, GlobalSP)
		case in == with(OpGlobalSet, GlobalSP):
			ok = f.Code[i-1] == with(OpLocalTee, localSP)
		case in.Op == OpCallIndirect, in.Op == OpCall && in.Arg >= int64(l.Imports()):
			ok = f.Code[i+1] == reloadSP[0] && f.Code[i+2] == reloadSP[1]
		}
		if !ok {
			return false
		}
	}
	return true
}
