package wasmtest

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/rng"
)

// Random returns a program that computes at random, prints its memory and its locals, and exits. Some trap instead.
// Part of its code has no shape that Go would emit, and part is in functions that have Go's.
func Random(seed uint64) []byte { return generate(generator{stream: rng.New(seed, "wasm")}) }

// Wild is like Random, but also uses memory at Far and at the end, traps more often, and breaks Go's conventions. So
// it means the same to two compilers only if it was rewritten alike for both.
func Wild(seed uint64) []byte { return generate(generator{stream: rng.New(seed, "wild"), wild: true}) }

// Recursive returns a program that calls itself for ever, and has no stack in its memory to run out of.
func Recursive() []byte {
	call := slices.Concat(const64(0), const32(0), []byte{0x10, helper})
	return module(slices.Concat([]byte{0}, call, []byte{0x1a, 0x0b}), slices.Concat([]byte{0}, call, []byte{0x0b}), nil)
}

// Of returns a program that runs these instructions, without locals, and then prints its memory and exits.
func Of(code ...byte) []byte {
	return module(slices.Concat([]byte{0}, code, const32(0), []byte{0x10, report, 0x1a, 0x0b}), []byte{0, 0x20, 0, 0x0b}, nil)
}

func generate(g generator) []byte {
	var shaped [][]byte
	for i := range shapedFunctions {
		shaped = append(shaped, g.shapedFunction(firstShaped+i))
	}

	g.locals, g.reserved, g.mirrors = []byte{i64, i32, i64, i32, f64, f32}, 1, false
	helperBody := slices.Concat(g.declare(2), g.statements(3, 1), g.value(i64, 3), []byte{0x0b})

	// There are more locals than a CPU has registers. The first counts the turns of loops.
	g.locals, g.calls = slices.Concat([]byte{i32}, slices.Repeat([]byte{i64, i64, i32, f64, f64, f32}, 5)), true
	body := slices.Concat(g.declare(0), g.fillWindows(), runGoroutine(), const32(0), []byte{0x21, 0})
	for local := 1; local < len(g.locals); local++ {
		if g.stream.Intn(8) > 0 {
			body = slices.Concat(body, g.constant(g.locals[local]), []byte{0x21, byte(local)})
		}
	}
	body = append(body, g.statements(40, 2)...)
	for local, t := range g.locals {
		body = slices.Concat(body, const32(int64(window+windowSize-8-8*local)), []byte{0x20, byte(local), 0x36 + i32 - t, 0, 0})
	}
	return module(slices.Concat(body, const32(0), []byte{0x10, report, 0x1a, 0x0b}), helperBody, shaped)
}

// fillWindows makes memory other than zero, so that it shows where a load read or a fill wrote.
func (g *generator) fillWindows() (code []byte) {
	bases := [][]byte{const32(window)}
	if g.wild {
		bases = append(bases, const32(Far), beforeEnd(windowSize/4))
	}
	for _, base := range bases {
		// Local 0 counts down, and is zero again at the end.
		code = slices.Concat(code, const32(windowSize/4), []byte{0x21, 0, 0x03, 0x40, 0x20, 0}, const32(8), []byte{0x6b, 0x22, 0}, base,
			[]byte{0x6a, 0x20, 0, 0xad}, const64(int64(g.stream.Uint64())), []byte{0x7e, 0x37, 0, 0, 0x20, 0, 0x0d, 0, 0x0b})
	}
	return code
}

type generator struct {
	stream rng.Stream
	locals []byte
	// reserved is how many of the first locals have a job, and are left alone.
	reserved int
	// mirrors is whether local 1 is a copy of the stack pointer.
	mirrors bool
	wild    bool
	// calls is whether this is the function that makes calls and has loops.
	calls bool
}

func pick[T any](g *generator, choices ...T) T { return choices[g.stream.Intn(len(choices))] }

func (g *generator) between(lo, hi byte) []byte {
	return []byte{byte(g.stream.Between(int64(lo), int64(hi)))}
}

func (g *generator) declare(params int) []byte {
	var groups [][]byte
	for _, t := range g.locals[params:] {
		groups = append(groups, []byte{1, t})
	}
	return vector(groups...)
}

// local favours a few, so that a value often depends on the local that it is given to.
func (g *generator) local(t byte) byte {
	for {
		if i := g.reserved + g.stream.Intn(pick(g, min(7, len(g.locals)), len(g.locals))-g.reserved); g.locals[i] == t {
			return byte(i)
		}
	}
}

func (g *generator) constant(t byte) []byte {
	n := pick(g, 0, 1, -1, 2, 3, 4, 8, 31, 32, 63, 64, 0xff, 0xffff, 1<<31-1, 1<<31, 1<<32-1, math.MinInt64, int64(g.stream.Uint64()), int64(g.stream.Uint64()))
	f := pick(g, float64(n), -float64(n), 2*float64(n), float64(n)/3, 2.5, math.Inf(1), math.NaN())
	switch t {
	case i32:
		return const32(n)
	case i64:
		return const64(n)
	case f32:
		return binary.LittleEndian.AppendUint32([]byte{0x43}, math.Float32bits(float32(f)))
	}
	return binary.LittleEndian.AppendUint64([]byte{0x44}, math.Float64bits(f))
}

// access picks a load or a store. wasm numbers those of full width first, then the narrow ones of i32 and of i64.
func (g *generator) access(t, full, narrow32, narrow64, last byte) []byte {
	whole := []byte{full + i32 - t}
	switch t {
	case i32:
		return pick(g, whole, g.between(narrow32, narrow64-1))
	case i64:
		return pick(g, whole, g.between(narrow64, last))
	}
	return whole
}

func (g *generator) value(t byte, depth int) []byte {
	sub := func(t byte) []byte { return g.value(t, depth-1) }
	switch choice := g.stream.Intn(20); {
	case depth <= 0 && choice < 14, choice < 2:
		return []byte{0x20, g.local(t)}
	case depth <= 0, choice < 3:
		return g.constant(t)
	case choice < 4:
		return append(sub(t), 0x22, g.local(t))
	case choice < 6:
		return slices.Concat(sub(t), sub(t), sub(i32), []byte{0x1b})
	case choice < 8:
		address, offset := g.place(depth - 1)
		return slices.Concat(address, g.access(t, 0x28, 0x2c, 0x30, 0x35), offset)
	case choice < 13:
		return g.conversion(t, sub)
	case t == f32 || t == f64:
		first := 0x8b + 14*(f32-t)
		if choice < 15 {
			return append(sub(t), g.between(first, first+6)...)
		}
		return slices.Concat(sub(t), sub(t), pick(g, g.between(first+7, first+10), g.between(first+7, first+10), []byte{first + 13}))
	}
	first := 0x67 + 18*(i32-t)
	switch op := pick(g, 3, 3, 3, 5, 10, 13, byte(g.stream.Intn(18)), byte(g.stream.Intn(18))); {
	case op < 3:
		return append(sub(t), first+op)
	case op >= 6 && op <= 9 && g.stream.Intn(30) > 0:
		return slices.Concat(sub(t), sub(t), []byte{0x41 + i32 - t, 1, first + 11, first + op}) // by what is not zero
	default:
		return slices.Concat(sub(t), pick(g, sub, g.constant)(t), []byte{first + op})
	}
}

// conversion returns a value that is made from those of other types, or by a call.
func (g *generator) conversion(t byte, sub func(byte) []byte) []byte {
	from := func(t byte, code ...[]byte) func() []byte {
		return func() []byte { return append(sub(t), slices.Concat(code...)...) }
	}
	compare := func(t, first, last byte) func() []byte {
		return func() []byte { return slices.Concat(sub(t), sub(t), g.between(first, last)) }
	}
	choices := map[byte][]func() []byte{
		i32: {
			from(i64, []byte{0xa7}), from(i64, []byte{0xa7}), from(i64, []byte{0x50}), from(i32, []byte{0x45}),
			compare(i32, 0x46, 0x4f), compare(i64, 0x51, 0x5a), compare(f32, 0x5b, 0x60), compare(f64, 0x61, 0x66),
		},
		i64: {
			from(i32, []byte{0xad}), from(i32, g.between(0xac, 0xad)), from(i64, g.between(0xc2, 0xc4)),
			from(f32, []byte{0xfc}, g.between(4, 5)), from(f64, []byte{0xfc}, g.between(6, 7)),
			func() []byte { return append([]byte{0x23}, g.between(1, 2)...) },
		},
		f32: {from(i64, g.between(0xb4, 0xb5)), from(f64, []byte{0xb6})},
		f64: {from(i64, g.between(0xb9, 0xba)), from(f32, []byte{0xbb})},
	}[t]
	if g.calls && t == i64 {
		choices = append(choices, func() []byte { return slices.Concat(sub(i64), sub(i32), []byte{0x10, helper}) })
	} else if g.calls && t == i32 {
		slot := int64(goLike)
		if g.stream.Intn(100) == 0 || g.wild && g.stream.Intn(30) == 0 {
			const pastLast = firstShaped + shapedFunctions
			slot = pick[int64](g, 0, helper, pastLast, pastLast, 99)
		}
		choices = append(choices, pick(g, from(i32, []byte{0x10, goLike}), from(i32, const32(slot), []byte{0x11, 0, 0})))
	}
	return pick(g, choices...)()
}

func (g *generator) statements(count, nesting int) (code []byte) {
	for range count {
		code = append(code, g.statement(nesting)...)
	}
	return code
}

func (g *generator) statement(nesting int) []byte {
	t, depth := pick(g, i64, i64, i32, f64, f32), g.stream.Intn(5)
	inner := func() []byte { return g.statements(1+g.stream.Intn(3), nesting-1) }
	switch choice := g.stream.Intn(16); {
	case choice < 3:
		address, offset := g.place(depth)
		return slices.Concat(address, g.value(t, depth), g.access(t, 0x36, 0x3a, 0x3c, 0x3e), offset)
	case choice == 3:
		return g.copyOrFill(depth)
	case choice == 4:
		return slices.Concat(g.value(i64, depth), []byte{0x24}, g.between(1, 2))
	case choice == 5 && nesting > 0:
		return slices.Concat(g.value(i32, depth), []byte{0x04, 0x40}, inner(), pick(g, nil, append([]byte{0x05}, inner()...)), []byte{0x0b})
	case choice == 6 && nesting > 0:
		leave := []byte{0x0d, 1}
		if !g.mirrors && g.stream.Bool() { // Go's only br_table is its dispatcher.
			leave = []byte{0x0e, 3, 0, 1, 0, 1}
		}
		return slices.Concat([]byte{0x02, 0x40, 0x02, 0x40}, inner(), g.value(i32, depth), leave, []byte{0x0b}, inner(), []byte{0x0b})
	case choice == 7 && nesting > 0 && g.calls:
		again := slices.Concat([]byte{0x20, 0}, const32(1), []byte{0x6a, 0x22, 0}, const32(30), []byte{0x49, 0x0d, 0})
		return slices.Concat([]byte{0x03, 0x40}, inner(), again, []byte{0x0b})
	case choice == 8 && nesting > 0:
		// An operand waits on the stack while all that it reads may change.
		return slices.Concat(g.value(t, depth), inner(), []byte{0x21, g.local(t)})
	case choice >= 9 && choice <= 10 && g.mirrors:
		return g.stackStatement()
	case choice == 14 && g.mirrors:
		return g.throughPointer()
	case choice == 11:
		return append(g.value(t, depth), 0x1a)
	case choice == 13 && g.wild && g.stream.Intn(12) == 0:
		return g.partlyUsedLoad()
	case choice == 12 && g.wild && g.stream.Intn(40) == 0:
		// Of two traps, the first counts.
		return slices.Concat(const32(-1), []byte{0x28, 0, 0}, const32(1), const32(0), []byte{0x6d, 0x6a, 0x1a})
	}
	return append(g.value(t, depth), 0x21, g.local(t))
}
