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

// throughPointer keeps a pointer in a local, a global or the frame, as Go does, and uses it several times. In between the
// pointer may change, also through another that leads to its place in the frame.
func (g *generator) throughPointer() []byte {
	const slot, extend, wrap = 16, 0xad, 0xa7
	local := g.local(i64)
	target := func() []byte { return append(g.address(1), extend) }
	inFrame := func(base []byte, offset byte) func() []byte {
		return func() []byte { return slices.Concat(base, target(), []byte{0x37, 0, offset}) }
	}
	alias := slices.Concat(getSP, []byte{extend}, const64(slot), []byte{0x7c, 0x24, 6, 0x23, 6, wrap})
	type holder struct {
		get  []byte
		sets []func() []byte
	}
	h := pick(g,
		holder{[]byte{0x20, local}, []func() []byte{func() []byte { return append(target(), 0x21, local) }}},
		holder{[]byte{0x23, 6}, []func() []byte{func() []byte { return append(target(), 0x24, 6) }}},
		holder{append(getSP[:2:2], 0x29, 0, slot), []func() []byte{inFrame(getSP, slot), inFrame(alias, 0)}})
	code := h.sets[0]()
	for range 2 + g.stream.Intn(5) {
		base, offset := append(slices.Clone(h.get), wrap), []byte{0, byte(g.stream.Intn(100))}
		use := pick(g,
			slices.Concat(base, g.constant(i64), []byte{0x37}, offset),
			slices.Concat(const32(window+windowSize/2-24), base, []byte{0x29}, offset, []byte{0x37, 0, 0}),
			pick(g, h.sets...)())
		code = append(code, pick(g, use, use, slices.Concat([]byte{0x20, g.local(i32), 0x04, 0x40}, use, []byte{0x0b}))...)
	}
	return code
}
