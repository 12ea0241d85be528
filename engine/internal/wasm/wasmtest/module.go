// Package wasmtest makes small modules that pass for linked Go programs, with random code.
package wasmtest

import (
	"encoding/binary"
	"slices"

	"github.com/seedfall/seedfall/overlays/abi"
)

// Value types.
const (
	i32 byte = 0x7f
	i64 byte = 0x7e
	f32 byte = 0x7d
	f64 byte = 0x7c
)

// The functions of a module.
const (
	hostCall = iota
	start
	resume
	asyncPreempt
	deferReturn
	report // prints the window and exits
	helper // (i64, i32) i64
	goLike // (i32) i32
	firstShaped
)

// shapedFunctions is how many have the shape of compiled Go code.
const shapedFunctions = 3

// stackTop is where their stack starts.
const stackTop = 0xf000

// lineTable is as much of the runtime's table of lines as the rewriter insists on. It is the window's first content too.
const lineTable = "\xf1\xff\xff\xff\x00\x00\x01\x08" + "\x0a\x00\x00\x00\x00\x00\x00\x00"

// window is the memory that random code uses, and windowSize its size.
const window, windowSize = 0x8000, 2048

func unsigned[T int | int64](v T) []byte { return binary.AppendUvarint(nil, uint64(v)) }

func signed(v int64) (b []byte) {
	for ; v < -0x40 || v >= 0x40; v >>= 7 {
		b = append(b, byte(v)|0x80)
	}
	return append(b, byte(v)&0x7f)
}

func sized(parts ...[]byte) []byte {
	content := slices.Concat(parts...)
	return append(unsigned(len(content)), content...)
}

func vector(items ...[]byte) []byte { return append(unsigned(len(items)), slices.Concat(items...)...) }

func section(id byte, parts ...[]byte) []byte { return append([]byte{id}, sized(parts...)...) }

func const32(v int64) []byte { return append([]byte{0x41}, signed(int64(int32(v)))...) }
func const64(v int64) []byte { return append([]byte{0x42}, signed(v)...) }

func host(call int64, first, second int64) []byte {
	zero := const64(0)
	return slices.Concat(const32(call), const64(first), const64(second), zero, zero, zero, zero, const32(0), []byte{0x10, hostCall, 0x1a})
}

// module returns a program whose start, helper and shaped functions have these bodies.
func module(startBody, helperBody []byte, shaped [][]byte) []byte {
	signature := func(params, results []byte) []byte { return slices.Concat([]byte{0x60}, sized(params), sized(results)) }
	global := func(t byte) []byte { return []byte{t, 1, 0x41 + i32 - t, 0, 0x0b} }
	var names [][]byte
	for i, name := range []string{
		"_rt0_wasm_wasip1", "wasm_pc_f_loop", "runtime.asyncPreempt", "runtime.deferreturn", "report", "helper", "goLike",
		"main.first", "main.second", "runtime.third",
	} {
		names = append(names, append(unsigned(start+i), sized([]byte(name))...))
	}
	nothing, zero := sized([]byte{0, 0x0b}), sized([]byte{0}, const32(0), []byte{0x0b})
	bodies := [][]byte{
		sized(startBody), nothing, sized(switcher()), zero,
		sized([]byte{0}, host(abi.CallPrint, window, windowSize), host(abi.CallExit, 0, 0), const32(0), []byte{0x0f, 0x0b}),
		sized(helperBody), sized([]byte{0, 0x20, 0}, const32(3), []byte{0x6c, 0x0b}),
		zero, zero, zero,
	}
	for i, body := range shaped {
		bodies[firstShaped-start+i] = sized(body)
	}
	return slices.Concat([]byte("\x00asm\x01\x00\x00\x00"),
		section(1, vector(signature([]byte{i32}, []byte{i32}), signature(nil, nil), signature([]byte{i64, i32}, []byte{i64}),
			signature([]byte{i32, i64, i64, i64, i64, i64, i64, i32}, []byte{i64}))),
		section(2, vector(slices.Concat(sized([]byte("seedfall")), sized([]byte("call")), []byte{0, 3}))),
		section(3, sized([]byte{1, 1, 0, 0, 0, 2, 0, 0, 0, 0})),
		section(4, vector([]byte{0x70, 0, 16})),
		section(5, vector([]byte{0, 17})),
		section(6, vector(global(i32), global(i64), global(i64), global(i64), global(i64), global(i64), global(i64), global(i32))),
		section(9, vector(slices.Concat([]byte{0}, const32(start), []byte{0x0b}, sized([]byte{1, 2, 3, 4, 5, 6, 7, 8, 9, 10})))),
		section(10, vector(bodies...)),
		section(11, vector(slices.Concat([]byte{0}, const32(window), []byte{0x0b}, sized([]byte(lineTable))))),
		section(0, sized([]byte("name")), section(1, vector(names...))),
	)
}
