package wasmtest

import "slices"

// This file generates functions in the shape of Go's compiler: segments inside a dispatcher, a copy of the stack
// pointer in local 1, and calls that push a return address and may unwind the wasm stack.

var (
	getSP    = []byte{0x20, 1}
	setSP    = []byte{0x22, 1, 0x24, 0}
	reloadSP = []byte{0x23, 0, 0x21, 1}
)

// frameSize is that of every generated function, less its return address.
const frameSize = 64

// maxTurns bounds the backward jumps and the recursion of a whole program. Global 3 counts them.
const maxTurns = 60

func moveSP(by int64) []byte {
	if by < 0 {
		return slices.Concat(getSP, const32(-by), []byte{0x6b}, setSP)
	}
	return slices.Concat(getSP, const32(by), []byte{0x6a}, setSP)
}

// switcher is the body of a function that returns to its caller at once, or by unwinding, as a switch of goroutines
// does. They take turns, by global 4.
func switcher() []byte {
	return slices.Concat([]byte{0, 0x23, 0}, const32(8), []byte{0x6a, 0x24, 0},
		[]byte{0x23, 4}, const64(1), []byte{0x85, 0x24, 4, 0x23, 4, 0xa7, 0x0b})
}

// runGoroutine calls the first generated function, and resumes whatever unwinds until the stack is empty. It uses local 0.
func runGoroutine() []byte {
	returnAddress := slices.Concat([]byte{0x23, 0}, const32(8), []byte{0x6b, 0x22, 0})
	return slices.Concat(const32(stackTop-8), []byte{0x24, 0}, const32(0), []byte{0x10, firstShaped, 0x1a},
		[]byte{0x03, 0x40}, returnAddress, []byte{0x28, 0, 0, 0x04, 0x40},
		[]byte{0x20, 0, 0x2f, 0, 0, 0x20, 0, 0x2f, 0, 2, 0x11, 0, 0, 0x1a, 0x0c, 1, 0x0b, 0x0b})
}

// shaper generates one function.
type shaper struct {
	*generator
	index int
	// places has the first place of each segment, and then their end.
	places []int
	// segment is the one being written.
	segment int
	// returnedTo is whether a call ended the segment before it.
	returnedTo bool
}

func (g *generator) shapedFunction(index int) []byte {
	// Go has 48 registers, but uses few. With many, some live on the native stack.
	g.locals = slices.Concat([]byte{i32, i32}, slices.Repeat([]byte{i64, i32, f64, f32, i64}, pick(g, 1, 2, 6)))
	g.reserved, g.calls, g.mirrors = 2, false, true
	s := shaper{generator: g, index: index, places: []int{0}}
	segments := 3 + g.stream.Intn(8)
	var table []byte
	for i := range segments {
		table = append(table, slices.Repeat([]byte{byte(i)}, 1+g.stream.Intn(3))...)
		s.places = append(s.places, len(table))
	}
	code := slices.Concat(g.declare(1), reloadSP, []byte{0x02, 0x40, 0x03, 0x40}, slices.Repeat([]byte{0x02, 0x40}, segments),
		[]byte{0x20, 0, 0x0e}, sized(table), []byte{byte(segments - 1), 0x0b}, moveSP(-frameSize))
	for s.segment = range segments - 1 {
		code = slices.Concat(code, s.begin(), s.body(), []byte{0x0b})
	}
	return slices.Concat(code, s.begin(), g.statements(2, 1), s.leave(), []byte{0x0b, 0x00, 0x0b}, const32(1), []byte{0x0b})
}

func (s *shaper) segments() int { return len(s.places) - 1 }

// loop is the label of the dispatcher, from within depth blocks of the segment's own.
func (s *shaper) loop(depth int) byte { return byte(depth + s.segments() - 1 - s.segment) }

func (s *shaper) jump(to, depth int) []byte {
	place := s.stream.Between(int64(s.places[to]), int64(s.places[to+1]-1))
	if to == s.segments()-1 {
		place = pick(s.generator, place, place, 1000, -1) // by the table's default
	}
	return slices.Concat(const32(place), []byte{0x21, 0, 0x0c, s.loop(depth)})
}

func (s *shaper) later() int {
	return int(s.stream.Between(int64(s.segment+1), int64(s.segments()-1)))
}

// ifTurnsRemain opens an if.
func ifTurnsRemain() []byte {
	return slices.Concat([]byte{0x23, 3}, const64(1), []byte{0x7c, 0x24, 3, 0x23, 3}, const64(maxTurns), []byte{0x54, 0x04, 0x40})
}

// leave returns, having added some locals to the window so that a wrong one shows.
func (s *shaper) leave() (code []byte) {
	for range 3 {
		at := const32(window + windowSize/2 + 8*int64(s.stream.Intn(32)))
		code = slices.Concat(code, at, at, []byte{0x29, 0, 0, 0x20, s.local(i64), 0x7c, 0x37, 0, 0})
	}
	return slices.Concat(code, moveSP(frameSize), moveSP(8), const32(0), []byte{0x0f})
}

// call ends a segment, or an if at depth 1 that does. Its callee returns to the next segment.
func (s *shaper) call(callee, depth int) []byte {
	s.returnedTo = true
	instruction := pick(s.generator, []byte{0x10, byte(callee)}, append(const32(int64(callee)), 0x11, 0, 0))
	return slices.Concat(moveSP(-8), getSP, const64(int64(s.index<<16|s.places[s.segment+1])), []byte{0x37, 0, 0},
		const32(0), instruction, reloadSP, []byte{0x0d, s.loop(depth) + 1})
}

// begin sets every register after a call, since Go keeps none across one, and the rewriter relies on that.
func (s *shaper) begin() (code []byte) {
	for local := s.reserved; s.returnedTo && !s.wild && local < len(s.locals); local++ {
		code = slices.Concat(code, s.constant(s.locals[local]), []byte{0x21, byte(local)})
	}
	s.returnedTo = false
	return code
}

func (s *shaper) body() []byte {
	// The path that is taken leaves a mark, whatever the statements do.
	code := slices.Concat([]byte{0x23, 5}, const64(31), []byte{0x7e}, const64(int64(s.index<<8|s.segment)), []byte{0x7c, 0x24, 5},
		const32(window+windowSize/2-8), []byte{0x23, 5, 0x37, 0, 0}, s.statements(s.stream.Intn(4), 1))
	condition := append(s.value(i32, 2), 0x04, 0x40)
	switch choice := s.stream.Intn(12); {
	case choice < 2:
		return slices.Concat(code, condition, s.jump(s.later(), 1), []byte{0x0b})
	case choice == 2:
		return slices.Concat(code, condition, s.statements(1, 0), s.jump(s.later(), 1), []byte{0x05}, s.jump(s.later(), 1), []byte{0x0b})
	case choice == 3:
		return append(code, s.jump(s.later(), 0)...)
	case choice < 6 && s.segment > 0:
		return slices.Concat(code, ifTurnsRemain(), s.jump(1+s.stream.Intn(s.segment), 1), []byte{0x0b})
	case choice == 6:
		return slices.Concat(code, condition, s.leave(), []byte{0x0b})
	case choice == 7:
		// Like a failed check, this call is on a path that native takes to be rare. It never unwinds.
		return slices.Concat(code, condition, s.value(i32, 1), []byte{0x10, goLike}, reloadSP, []byte{0x21, s.local(i32), 0x0b})
	case choice == 8 && s.wild:
		return slices.Concat(code, ifTurnsRemain(), s.call(firstShaped+s.stream.Intn(shapedFunctions), 1), []byte{0x0b})
	case choice < 11 && s.index+1 < firstShaped+shapedFunctions:
		return append(code, s.call(s.index+1, 0)...)
	}
	return append(code, s.call(asyncPreempt, 0)...)
}

// stackStatement moves the stack pointer and moves it back, while an operand that may read it waits.
func (g *generator) stackStatement() []byte {
	if g.wild && g.stream.Intn(4) == 0 {
		return g.irregularStatement()
	}
	waiting := pick(g, getSP, []byte{0x23, 0}, g.value(i32, 2))
	return slices.Concat(waiting, moveSP(-frameSize), getSP, g.value(i64, 2), []byte{0x37, 0, 8}, pick(g, getSP, []byte{0x23, 0}),
		pick(g, moveSP(frameSize), append(moveSP(frameSize-8), moveSP(8)...)), []byte{0x6b, 0x21, g.local(i32)})
}

// irregularStatement does what Go's code never does, and a compiler that relies on its shape has to notice.
func (g *generator) irregularStatement() []byte {
	lower := append(const32(8), 0x6b)
	note := slices.Concat(const32(window+windowSize/2-16), getSP, []byte{0x36, 0, 0}, const32(window+windowSize/2-12), []byte{0x23, 0, 0x36, 0, 0})
	return pick(g,
		slices.Concat(getSP, lower, []byte{0x21, 1}, note, reloadSP),
		slices.Concat(getSP, lower, []byte{0x22, 1, 0x1a}, note, reloadSP),
		slices.Concat(getSP, lower, []byte{0x24, 0}, note, getSP, setSP),
		slices.Concat(const32(0), []byte{0x10, asyncPreempt, 0x1a}, note, getSP, setSP),
		slices.Concat(const32(window+windowSize/2-20), []byte{0x20, 0, 0x36, 0, 0}))
}
