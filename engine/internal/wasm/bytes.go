package wasm

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/intrinsic"
)

// Go searches and compares bytes in assembly, which on wasm takes one at a time. This file has replacements that take
// eight, leave a long run to the host, and cost what a copy of that many costs.

// BytesPerFuel is how many can be copied, filled or searched for a unit of fuel.
const BytesPerFuel = 1 << bytesPerFuelLog2

// A search of at least minHostBytes goes to the host if it has found nothing in the first ownBytes.
const ownBytes, minHostBytes = 32, 256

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
// set bit is in such a byte. call is the host's version, and pointers are the locals that it reads from.
func (w *rewriter) scan(call int, found func(load Opcode) code, pointers ...int) code {
	// The host charges for what it finds, and returns the position plus one.
	askHost := when(apply(OpI64Eq, get(localAt), number(ownBytes)), when(apply(OpI64LeU, number(minHostBytes), get(localSize)),
		set(localWord, w.hostCall(call, get(localFirst), get(localSecond), get(localSize))),
		when(apply(opI64Ne, get(localWord), number(0)), set(localAt, apply(OpI64Sub, get(localWord), number(1))), code{with(OpBr, 7)})))
	advance := set(localAt, apply(OpI64Add, get(localAt), apply(OpI64ShrU, apply(OpI64Ctz, get(localWord)), number(3))))
	pass := func(load Opcode, width int64, mask int64, between code) code {
		next := apply(OpI64Add, get(localAt), number(width))
		return slices.Concat(code{open(OpLoop)}, when(apply(OpI64LeU, next, get(localSize)),
			set(localWord, apply(OpI64And, found(load), number(mask))),
			when(apply(OpI64Eqz, get(localWord)), set(localAt, next), between, code{with(OpBr, 2)}),
			advance, code{with(OpBr, 2)},
		), code{op(OpEnd)})
	}
	// The last few bytes are read as a word too, unless that would cross into the next page, which may not exist.
	inPage := apply(opI64Ne, get(localAt), get(localSize))
	for _, pointer := range pointers {
		inPage = apply(opI32And, inPage,
			apply(OpI64LeU, apply(OpI64And, apply(OpI64Add, get(pointer), get(localAt)), number(pageSize-1)), number(pageSize-8)))
	}
	tail := when(inPage, set(localWord, found(OpI64Load)), advance,
		set(localAt, apply(OpSelect, get(localAt), get(localSize), apply(OpI64LeU, get(localAt), get(localSize)))), code{with(OpBr, 1)})
	return slices.Concat(code{open(OpBlock), open(OpBlock)}, pass(OpI64Load, 8, -1, askHost), tail, pass(OpI64Load8U, 1, 0xff, nil), code{op(OpEnd)},
		apply(OpI64Sub, code{with(OpGlobalGet, GlobalFuel)}, apply(OpI64ShrU, get(localAt), number(bytesPerFuelLog2))),
		code{with(OpGlobalSet, GlobalFuel), op(OpEnd)})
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

var (
	atEnd     = apply(OpI64Eq, get(localAt), get(localSize))
	zeroAtEnd = when(atEnd, apply(OpReturn, code{with(OpI32Const, 0)}))
)

// byteFunction returns the type of the parameters of a function and its new body, or no body if it is not one of them.
func (w *rewriter) byteFunction(name string) (ValueType, code) {
	mismatch := func() code { return w.scan(intrinsic.CallMismatch, differs, localFirst, localSecond) }
	switch name {
	case "memeqbody": // (a, b, size) returns whether they are equal.
		return I64, slices.Concat(when(apply(OpI64Eq, get(0), get(1)), apply(OpReturn, number(1))), mismatch(), apply(OpI64ExtendU, atEnd))
	case "memcmp": // (a, b, size) returns the difference of the first bytes that differ.
		return I32, slices.Concat(mismatch(), zeroAtEnd,
			apply(OpI32Wrap, apply(OpI64Sub, loadAt(OpI64Load8U, localFirst), loadAt(OpI64Load8U, localSecond))))
	case "memchr": // (bytes, byte, size) returns the address of the first that matches, or 0.
		return I32, slices.Concat(set(localSecond, apply(OpI64Mul, get(localSecond), number(everyByte))),
			w.scan(intrinsic.CallIndexByte, matches, localFirst), zeroAtEnd, apply(OpI32Wrap, apply(OpI64Add, get(localFirst), get(localAt))))
	}
	return Void, nil
}

// replaceByteFunction reports whether f was one of them.
func (w *rewriter) replaceByteFunction(index int, f *Function) bool {
	t, body := w.byteFunction(w.names[index])
	if body == nil || !slices.Equal(f.Locals[:f.Params], []ValueType{t, t, t}) {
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
	f.Code = append(append(f.Code, body...), op(OpEnd))
	return true
}
