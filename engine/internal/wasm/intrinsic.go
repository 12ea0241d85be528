package wasm

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/intrinsic"
)

// hostCall returns code that makes the host call with its first arguments.
func (w *rewriter) hostCall(call int, arguments ...code) code {
	const all = 6
	return slices.Concat(code{with(OpI32Const, call)}, slices.Concat(arguments...), slices.Repeat(number(0), all-len(arguments)),
		code{with(OpI32Const, 0), with(OpCall, w.call)})
}

// tryIntrinsicFirst makes a function that has an intrinsic return at once if the host has done its work.
func (w *rewriter) tryIntrinsicFirst(index int, g *graph) {
	call, ok := intrinsic.CallFor(w.names[index])
	if !ok {
		return
	}
	popReturnAddress := code{
		with(OpLocalGet, localSP), with(OpI32Const, -8), op(OpI32Sub), with(OpLocalTee, localSP), with(OpGlobalSet, GlobalSP),
		with(OpI32Const, 0), op(OpReturn),
	}
	done := apply(OpI32Wrap, w.hostCall(call, apply(OpI64ExtendU, get(localSP))))
	g.segments[0].code = slices.Concat(when(done, popReturnAddress), g.segments[0].code)
}
