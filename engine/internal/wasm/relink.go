package wasm

import "slices"

// Relinker makes a module that is like a guest's, but whose functions have other types and bodies.
type Relinker struct {
	module
	// oldTypes is how many the guest had. They stay, and what they become follows them.
	oldTypes int
}

// Relink starts a module in which each function's signature is what change makes of it. Imports keep theirs.
func (l *Listing) Relink(change func(Signature) Signature) *Relinker {
	r := &Relinker{module: *l.m, oldTypes: len(l.m.params)}
	r.params, r.bodies = slices.Clone(r.params), slices.Clone(r.bodies)
	for i := range r.oldTypes {
		s, _ := l.Type(i)
		r.addType(change(s))
	}
	functions := appendUint(nil, len(r.types))
	for _, t := range r.types {
		functions = appendUint(functions, r.Type(int64(t)))
	}
	r.sections[sectionFunction] = functions
	return r
}

// Type returns the index of what one of the guest's types has become.
func (r *Relinker) Type(index int64) int64 { return int64(r.oldTypes) + index }

// Replace sets the body of a function.
func (r *Relinker) Replace(function int, f *Function) {
	r.bodies[function-len(r.imports)] = f.encode(nil)
}

// Module adds the two functions that the engine is to call, and returns the module.
func (r *Relinker) Module(start, resume *Function) []byte {
	r.export(r.addFunction(start), r.addFunction(resume), int(r.globals()))
	return r.encode()
}
