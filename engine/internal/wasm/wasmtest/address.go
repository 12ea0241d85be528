package wasmtest

import "slices"

// Far is where the second window of a Wild program starts. An offset that reaches it does not fit in an int32.
const Far = 0xf0000000

// address is nearly always in the first quarter of the window.
func (g *generator) address(depth int) []byte {
	switch choice := g.stream.Intn(1500); {
	case choice == 0:
		return const32(pick[int64](g, -8, 1<<30))
	case choice < 20:
		return const32(window + 8)
	}
	return g.near(window, depth)
}

// near returns an address a little above base.
func (g *generator) near(base int64, depth int) []byte {
	return slices.Concat(g.value(i32, depth), const32(windowSize/4-1), []byte{0x71}, const32(base), []byte{0x6a})
}

// beforeEnd returns an address that is so many bytes from the end of memory.
func beforeEnd(bytes int) []byte {
	return slices.Concat([]byte{0x3f, 0}, const32(16), []byte{0x74}, const32(int64(bytes)), []byte{0x6b})
}

// place returns the operand of a load or a store, and the alignment and offset that follow its opcode.
func (g *generator) place(depth int) (address, immediates []byte) {
	offset := int64(g.stream.Intn(200))
	switch choice := g.stream.Intn(400); {
	case choice < 80 && g.mirrors:
		address, offset = getSP, int64(g.stream.Intn(frameSize-7))
	case choice >= 396 && g.wild:
		// An access that straddles the end traps, even if only its first bytes are used.
		address, offset = beforeEnd(1+g.stream.Intn(10)), 0
	case choice >= 320 && g.wild:
		target := int64(Far)
		offset = pick[int64](g, 0, 127, 128, 1<<31-2, 1<<31-1, 1<<31, 1<<31+1, Far-1, Far)
		if choice == 320 {
			// The sum has 33 bits. If it wrapped around it would be in the window.
			target, offset = 1<<32+window, pick[int64](g, 1<<31-1, 1<<31, 1<<32-2, 1<<32-1)
		}
		// The compiler has one way for a constant, one for a local, and one for the rest.
		address = pick(g, const32(target-offset), append(g.near(target-offset, depth), 0x22, g.local(i32)), g.near(target-offset, depth))
	default:
		address = g.address(depth)
	}
	return address, append([]byte{0}, unsigned(offset)...)
}

// partlyUsedLoad loads 8 bytes at the end of memory or across it, and uses only the first few, which tempts a compiler
// to load no more.
func (g *generator) partlyUsedLoad() []byte {
	load, other, wrap := append(beforeEnd(4+g.stream.Intn(5)), 0x29, 0, 0), []byte{0x20, g.local(i64)}, []byte{0xa7}
	return append(pick(g,
		slices.Concat(load, wrap),
		slices.Concat(load, wrap, []byte{0x45}),
		slices.Concat(load, const64(pick[int64](g, 0xff, 0xffff, 0xffffffff)), []byte{0x83}, wrap),
		slices.Concat(load, g.between(0xc2, 0xc4), wrap),
		slices.Concat(other, load, g.between(0x7c, 0x7e), wrap),
		slices.Concat(load, other, g.between(0x7c, 0x7e), wrap),
	), 0x21, g.local(i32))
}

// copyOrFill has sizes on both sides of each at which the compiler changes its method.
func (g *generator) copyOrFill(depth int) []byte {
	length := pick(g, g.stream.Intn(90), pick(g, 16, 64, 65, 256, 257, 2047, 2048))
	size := pick(g, const32(int64(length)), const32(int64(length)), slices.Concat(g.value(i32, depth), const32(127), []byte{0x71}))
	address := func() []byte {
		if g.wild && g.stream.Intn(15) == 0 {
			return pick(g, beforeEnd(length), beforeEnd(length-1), beforeEnd(g.stream.Intn(70)), g.near(Far, depth))
		}
		return g.address(depth)
	}
	if g.stream.Bool() {
		return slices.Concat(address(), address(), size, []byte{0xfc, 0x0a, 0, 0})
	}
	return slices.Concat(address(), pick(g, const32(0), g.value(i32, depth)), size, []byte{0xfc, 0x0b, 0})
}
