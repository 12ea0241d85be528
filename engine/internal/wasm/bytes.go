package wasm

import "slices"

// Go searches and compares bytes in assembly, which on wasm takes one at a time. This file has replacements that take
// eight, and cost what a copy of that many costs.

// The locals of a replacement, after its three parameters: those again as i64, the position and a word.
const (
	localFirst = 3 + iota
	localSecond
	localSize
	localAt
	localWord
)

// loadAt reads from a pointer plus the position.
func loadAt(load Opcode, pointer int) code {
	return apply(load, apply(OpI32Wrap, apply(OpI64Add, get(pointer), get(localAt))))
}

// scan moves the position to the first byte that is found, or to the end. found gives, for a load, a word whose lowest
// set bit is in such a byte.
func scan(found func(load Opcode) code) code {
	pass := func(load Opcode, width int64, mask int64) code {
		next := apply(OpI64Add, get(localAt), number(width))
		return slices.Concat(code{open(OpLoop)}, when(apply(OpI64LeU, next, get(localSize)),
			set(localWord, apply(OpI64And, found(load), number(mask))),
			when(apply(OpI64Eqz, get(localWord)), set(localAt, next), code{with(OpBr, 2)}),
			set(localAt, apply(OpI64Add, get(localAt), apply(OpI64ShrU, apply(OpI64Ctz, get(localWord)), number(3)))),
			code{with(OpBr, 2)},
		), code{op(OpEnd)})
	}
	return slices.Concat(code{open(OpBlock)}, pass(OpI64Load, 8, -1), pass(OpI64Load8U, 1, 0xff), code{op(OpEnd)},
		apply(OpI64Sub, code{with(OpGlobalGet, GlobalFuel)}, apply(OpI64ShrU, get(localAt), number(bytesPerFuelLog2))),
		code{with(OpGlobalSet, GlobalFuel)})
}

func differs(load Opcode) code {
	return apply(OpI64Xor, loadAt(load, localFirst), loadAt(load, localSecond))
}

const everyByte = 0x0101010101010101

// matches finds the bytes that equal those of the second local, by the borrow that subtracting from zero leaves.
func matches(load Opcode) code {
	return slices.Concat(set(localWord, apply(OpI64Xor, loadAt(load, localFirst), get(localSecond))),
		apply(OpI64And, apply(OpI64And, apply(OpI64Sub, get(localWord), number(everyByte)), apply(OpI64Xor, get(localWord), number(-1))),
			number(^(0x7f*everyByte))))
}

var atEnd = apply(OpI64Eq, get(localAt), get(localSize))

// byteFunctions are by name, with the type of their parameters and their result.
var byteFunctions = map[string]struct {
	typ  ValueType
	body code
}{
	// memeqbody(a, b, size) returns whether they are equal.
	"memeqbody": {I64, slices.Concat(
		when(apply(OpI64Eq, get(0), get(1)), apply(OpReturn, number(1))), scan(differs), apply(OpI64ExtendU, atEnd))},
	// memcmp(a, b, size) returns the difference of the first bytes that differ.
	"memcmp": {I32, slices.Concat(scan(differs), when(atEnd, apply(OpReturn, code{with(OpI32Const, 0)})),
		apply(OpI32Wrap, apply(OpI64Sub, loadAt(OpI64Load8U, localFirst), loadAt(OpI64Load8U, localSecond))))},
	// memchr(bytes, byte, size) returns the address of the first that matches, or 0.
	"memchr": {I32, slices.Concat(set(localSecond, apply(OpI64Mul, get(localSecond), number(everyByte))), scan(matches),
		when(atEnd, apply(OpReturn, code{with(OpI32Const, 0)})), apply(OpI32Wrap, apply(OpI64Add, get(localFirst), get(localAt))))},
}

// replaceByteFunction reports whether f was one of them.
func (w *rewriter) replaceByteFunction(index int, f *Function) bool {
	replacement, ok := byteFunctions[w.names[index]]
	t := replacement.typ
	if !ok || !slices.Equal(f.Locals[:f.Params], []ValueType{t, t, t}) {
		return false
	}
	f.Locals, f.Code = append(f.Locals[:3], I64, I64, I64, I64, I64), nil
	for param := range 3 {
		value := get(param)
		if t == I32 {
			value = apply(OpI64ExtendU, value)
		}
		f.Code = append(f.Code, set(localFirst+param, value)...)
	}
	f.Code = append(append(f.Code, replacement.body...), op(OpEnd))
	return true
}
