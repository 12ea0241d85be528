package reshape

import (
	"github.com/seedfall/seedfall/engine/internal/ir"
	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// wazero copies by calling Go's memmove, with every register saved, and fills by calling it again and again. Most of what a
// guest copies or clears is a few words.

const (
	word = 8
	// These are the sizes up to which a copy and a fill are a row of stores, and a fill is a loop of them.
	maxCopyBytes, maxFillBytes, maxLoopBytes = 80, 128, 1024
)

// words returns the offsets of the words that cover a size. The last two may overlap.
func words(size int64) (offsets []int64) {
	for offset := int64(0); offset < size; offset += word {
		offsets = append(offsets, min(offset, size-word))
	}
	return offsets
}

func isShort(size *ir.Expr, limit int64) bool {
	return size.IsConst() && size.Arg >= word && size.Arg <= limit
}

func (e *emitter) copy(s *ir.Stmt) {
	if !isShort(s.C, maxCopyBytes) {
		e.operands(s.A, s.B, s.C)
		e.op(wasm.OpMemoryCopy)
		return
	}
	to, from, offsets := e.span(s.A, s.C.Arg), e.span(s.B, s.C.Arg), words(s.C.Arg)
	// All is loaded before any is stored, as they may overlap.
	for _, offset := range offsets {
		e.get(to.local)
		e.get(from.local)
		e.with(wasm.OpI64Load, from.offset+offset)
	}
	for i := range offsets {
		e.with(wasm.OpI64Store, to.offset+offsets[len(offsets)-1-i])
	}
}

func (e *emitter) clearWord(local, offset int64) {
	e.get(local)
	e.op(wasm.OpI64Const)
	e.with(wasm.OpI64Store, offset)
}

func (e *emitter) fill(s *ir.Stmt) {
	switch zeros := s.B.IsConst() && s.B.Arg == 0; {
	case !zeros, s.C.IsConst() && !isShort(s.C, maxLoopBytes):
		e.operands(s.A, s.B, s.C)
		e.op(wasm.OpMemoryFill)
	case isShort(s.C, maxFillBytes):
		to := e.span(s.A, s.C.Arg)
		for _, offset := range words(s.C.Arg) {
			e.clearWord(to.local, to.offset+offset)
		}
	default:
		e.operands(s.A, s.C)
		size, at := e.keep(wasm.I32), e.keep(wasm.I32)
		if s.C.IsConst() {
			e.clearInLoop(at, size)
			return
		}
		e.get(size)
		e.plus(-word)
		e.i32(maxLoopBytes - word)
		e.op(wasm.OpI32LtU)
		e.with(wasm.OpIf, int64(wasm.Void))
		e.clearInLoop(at, size)
		e.op(wasm.OpElse)
		e.get(at)
		e.i32(0)
		e.get(size)
		e.op(wasm.OpMemoryFill, wasm.OpEnd)
	}
}

// clearInLoop clears at least a word. It starts with the last, so that it traps before it has changed anything.
func (e *emitter) clearInLoop(at, size int64) {
	e.check(at, 1) // Adding the size then cannot wrap around.
	e.get(at)
	e.get(size)
	e.op(wasm.OpI32Add)
	e.plus(-word)
	last := e.keep(wasm.I32)
	e.clearWord(last, 0)
	for _, step := range []int64{4 * word, word} {
		e.with(wasm.OpLoop, int64(wasm.Void))
		e.get(at)
		e.plus(step - word)
		e.get(last)
		e.op(wasm.OpI32LtU)
		e.with(wasm.OpIf, int64(wasm.Void))
		for offset := step - word; offset >= 0; offset -= word {
			e.clearWord(at, offset)
		}
		e.get(at)
		e.plus(step)
		e.set(at)
		e.with(wasm.OpBr, 1)
		e.op(wasm.OpEnd, wasm.OpEnd)
	}
}
