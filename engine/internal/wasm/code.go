package wasm

import "slices"

// This file has helpers that build sequences of instructions.

type code = []Instr

func get(local int) code             { return code{with(OpLocalGet, local)} }
func number(value int64) code        { return code{with(OpI64Const, value)} }
func set(local int, value code) code { return append(slices.Clip(value), with(OpLocalSet, local)) }

func apply(o Opcode, operands ...code) code { return append(slices.Concat(operands...), op(o)) }

func when(condition code, body ...code) code {
	return slices.Concat(condition, code{open(OpIf)}, slices.Concat(body...), code{op(OpEnd)})
}
