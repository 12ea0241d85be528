package wasm

import (
	"errors"
	"slices"

	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/overlays/abi"
)

// This file adds the debugger's probes. Each is one instruction of our own until the function is otherwise finished, so
// that it has no say in which locals are live, and so in what a guest writes to its memory.

// The further globals of a guest with probes, counted from Globals. The first three are as in a probe.Tracer.
const (
	ProbeCount = iota
	ProbeUntil
	ProbeMask
	ProbeLocals
	ProbeGlobals = ProbeLocals + probe.MaxLocals
)

const (
	globalG = 2

	opI32And            Opcode = 0x71
	opI32Or             Opcode = 0x72
	opI64Ne             Opcode = 0x52
	opI32ReinterpretF32 Opcode = 0xbc
	opI64ReinterpretF64 Opcode = 0xbd
)

// addProbeFunction adds what a probe calls with its id.
func (w *rewriter) addProbeFunction() {
	w.hit = w.addFunction(&Function{Params: 1, Locals: []ValueType{I64}, Code: slices.Concat(
		w.hostCall(abi.CallProbe, get(0), code{with(OpGlobalGet, globalG)}, code{with(OpGlobalGet, GlobalSP), op(OpI64ExtendU)}),
		code{op(OpDrop), op(OpEnd)},
	)})
}

func (w *rewriter) entry(index int) uint64 {
	return (uint64(w.firstSlot) + uint64(index-len(w.imports))) << 16
}

// placeProbes asks where a function's probes go, and puts an opProbe there.
func (w *rewriter) placeProbes(index int, f *Function) ([]probe.Site, error) {
	original := f.Code[:len(f.Code)-1]
	opcodes := make([]byte, len(original))
	for i, in := range original {
		if opcodes[i] = byte(in.Op); in.Op > 0xff {
			opcodes[i] = byte(OpPrefix)
		}
	}
	sites := w.Probes(probe.Function{
		Name: w.lines.name(index - len(w.imports)), Entry: w.entry(index), Opcodes: opcodes,
		Constant: func(i int) (int64, bool) {
			if i < 0 || i >= len(original) || original[i].Op != OpI64Const {
				return 0, false
			}
			return original[i].Arg, true
		},
	})
	out, done := make([]Instr, 0, len(f.Code)+len(sites)), 0
	for i, site := range sites {
		if site.Instruction < done || site.Instruction >= len(original) || len(site.Locals) > probe.MaxLocals ||
			slices.ContainsFunc(site.Locals, func(local int) bool { return local <= localSP || local >= len(f.Locals) || f.Locals[local] == I32 }) {
			return nil, errors.New("its debug information does not fit its code")
		}
		out, done = append(append(out, f.Code[done:site.Instruction]...), with(opProbe, i)), site.Instruction
	}
	f.Code = append(out, f.Code[done:]...)
	return sites, nil
}

func withoutProbes(c code) code {
	return slices.DeleteFunc(slices.Clone(c), func(in Instr) bool { return in.Op == opProbe })
}

// expandProbes replaces each opProbe with its code.
func (w *rewriter) expandProbes(index int, f *Function, sites []probe.Site) {
	global := func(i int) Instr { return with(OpGlobalGet, Globals+i) }
	test := code{
		global(ProbeCount), with(OpI64Const, 1), op(OpI64Add), with(OpGlobalSet, Globals+ProbeCount),
		global(ProbeCount), global(ProbeUntil), op(OpI64Eq),
		global(ProbeMask), with(OpI64Const, int64(probe.MaskOf(w.entry(index)))), op(OpI64And), with(OpI64Const, 0), op(opI64Ne),
		op(opI32Or), open(OpIf),
	}
	var out code
	for _, in := range f.Code {
		if in.Op != opProbe {
			out = append(out, in)
			continue
		}
		site := &sites[in.Arg]
		out = append(out, test...)
		for i, local := range site.Locals {
			switch out = append(out, with(OpLocalGet, local)); f.Locals[local] {
			case F32:
				out = append(out, op(opI32ReinterpretF32), op(OpI64ExtendU))
			case F64:
				out = append(out, op(opI64ReinterpretF64))
			}
			out = append(out, with(OpGlobalSet, Globals+ProbeLocals+i))
		}
		out = append(append(append(out, with(OpI64Const, site.ID), with(OpCall, w.hit)), reloadSP...), op(OpEnd))
	}
	f.Code = out
}
