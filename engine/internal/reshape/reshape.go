// Package reshape writes a guest again, as wasm that suits wazero's compiler. It starts from what package ir makes of each
// function, and a guest does exactly what it did before.
//
// wazero checks the bounds of every access, unless it has checked the very same value against a higher bound. So accesses share
// their base where they can, and the first is checked for them all. wazero also keeps globals in memory, so the stack pointer
// is passed to each function and back instead. Jumps are direct, and do not go through Go's dispatcher.
package reshape

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/ir"
	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// Module returns a module that has the imports, exports and globals of the guest's. An error means only that wazero must be
// given that one.
func Module(guest *wasm.Guest) ([]byte, error) {
	listing, err := guest.List()
	if err != nil {
		return nil, err
	}
	relinker := listing.Relink(func(s wasm.Signature) wasm.Signature {
		return wasm.Signature{Params: append(slices.Clip(s.Params), wasm.I32), Results: append(slices.Clip(s.Results), wasm.I32)}
	})
	e := &emitter{listing: listing, relinker: relinker, staticSize: int64(guest.Size)}
	if err := ir.Each(listing, func(index int, f *ir.Func) error {
		relinker.Replace(index, e.function(f))
		return nil
	}); err != nil {
		return nil, err
	}
	return relinker.Module(entryPoint(listing.Start), entryPoint(listing.Resume)), nil
}

// entryPoint returns a function for the host to call, which takes the stack pointer from its global and puts it back.
func entryPoint(function int) *wasm.Function {
	return &wasm.Function{Code: []wasm.Instr{
		{Op: wasm.OpGlobalGet, Arg: wasm.GlobalSP}, {Op: wasm.OpI32Const, Arg: frameBias}, {Op: wasm.OpI32Sub},
		{Op: wasm.OpCall, Arg: int64(function)},
		{Op: wasm.OpI32Const, Arg: frameBias}, {Op: wasm.OpI32Add}, {Op: wasm.OpGlobalSet, Arg: wasm.GlobalSP}, {Op: wasm.OpEnd},
	}}
}

// emitter writes one function after another.
type emitter struct {
	listing  *wasm.Listing
	relinker *wasm.Relinker
	// staticSize is how much memory a guest always has.
	staticSize int64

	*ir.Func
	out wasm.Function
	// frame is the local that stands for the stack pointer, and firstLocal that for the first of Func.Locals.
	frame, firstLocal int64
	// arguments has the locals of the next call's.
	arguments [ir.MaxArguments]int64
	control
	addressing
}

func (e *emitter) function(f *ir.Func) *wasm.Function {
	params := append(append(e.out.Locals[:0], f.Params...), wasm.I32)
	e.Func, e.out = f, wasm.Function{Locals: append(params, f.Locals...), Params: len(params), Code: e.out.Code[:0]}
	e.frame, e.firstLocal = int64(len(f.Params)), int64(len(params))
	e.startAddressing()
	e.structure()
	return &e.out
}

func (e *emitter) op(ops ...wasm.Opcode) {
	for _, op := range ops {
		e.with(op, 0)
	}
}

func (e *emitter) with(op wasm.Opcode, arg int64) {
	e.out.Code = append(e.out.Code, wasm.Instr{Op: op, Arg: arg})
}

func (e *emitter) get(local int64) { e.with(wasm.OpLocalGet, local) }
func (e *emitter) set(local int64) { e.with(wasm.OpLocalSet, local) }
func (e *emitter) i32(value int64) { e.with(wasm.OpI32Const, int64(int32(value))) }

// plus adds a constant to the i32 on the stack.
func (e *emitter) plus(value int64) {
	if value != 0 {
		e.i32(value)
		e.op(wasm.OpI32Add)
	}
}

func (e *emitter) newLocal(t wasm.ValueType) int64 {
	e.out.Locals = append(e.out.Locals, t)
	return int64(len(e.out.Locals) - 1)
}

// keep moves the value on the stack to a new local.
func (e *emitter) keep(t wasm.ValueType) int64 {
	local := e.newLocal(t)
	e.set(local)
	return local
}
