package native_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/engine/internal/native"
	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/engine/internal/wasm/wasmtest"
	"github.com/seedfall/seedfall/overlays/abi"
)

// This file runs a guest without the engine, which is quicker and shows more: every host call, the globals and memory.

// outcome is all that a guest did.
type outcome struct {
	// End is empty if it returned.
	End      string
	Calls    int
	CallsSum uint64
	// Globals are zero unless it returned, since nothing reads them after a trap.
	Globals [wasm.Globals]uint64
	Memory  [3]uint32
}

// maxCalls stops a guest that would run for ever.
const maxCalls = 300

var errStopped = errors.New("stopped by the host")

// call is the host. It grants little fuel, and preempts at every other chance.
func (o *outcome) call(args []uint64, fuel uint64) (result, newFuel uint64) {
	if o.Calls++; o.Calls > maxCalls {
		panic(errStopped)
	}
	number := uint32(args[0])
	for _, v := range slices.Concat(args[1:7], []uint64{uint64(number), uint64(uint32(args[7])), fuel}) {
		o.CallsSum = (o.CallsSum ^ v) * 0x9e3779b97f4a7c15
		o.CallsSum ^= o.CallsSum >> 29
	}
	if number == abi.CallRefuel {
		return o.CallsSum >> 8 & 1, o.CallsSum % 8
	}
	return o.CallsSum, fuel
}

// withMemory gives run a fresh memory of a size, and sums it up afterwards. Of a huge one, that is where wasmtest looks.
func withMemory(t *testing.T, guest *wasm.Guest, size uint64, run func(*memory.Space, *outcome)) (o outcome) {
	space, err := memory.NewSpace(memory.Options{Below: native.StackSize, Reach: native.Reach, Portable: true})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = space.Close() }()
	if space.SetLimit(size); !space.Grow(size) {
		t.Fatal(space.Err())
	}
	all := space.Buffer()[:size]
	copy(all, guest.Data)
	run(space, &o)
	parts := [][]byte{all}
	if size > wasmtest.Far {
		parts = [][]byte{all[:2*memory.PageSize], all[wasmtest.Far-4096:][:3*4096], all[size-4096:]}
	}
	for i, part := range parts {
		o.Memory[i] = crc32.ChecksumIEEE(part)
	}
	return o
}

func onNative(t *testing.T, guest *wasm.Guest, listing *wasm.Listing, code *native.Code, size uint64) outcome {
	text, err := code.Map()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = text.Close() }()
	return withMemory(t, guest, size, func(space *memory.Space, o *outcome) {
		defer func() {
			if reason := recover(); reason != nil {
				if o.End = fmt.Sprint(reason); o.End != errStopped.Error() {
					panic(reason)
				}
			}
		}()
		c := native.ContextIn(space.Below())
		c.Size = size
		trap, function := text.Run(c, false, func() (result uint64) {
			result, c.Globals[wasm.GlobalFuel] = o.call(c.Arguments[:], c.Globals[wasm.GlobalFuel])
			return result
		})
		if function < 0 {
			o.Globals = c.Globals
		} else {
			o.End = trap.In(listing.Name(function))
		}
	})
}

// fixedMemory is an experimental.LinearMemory that has its whole size from the start.
type fixedMemory []byte

func (m fixedMemory) Reallocate(uint64) []byte { return m }
func (m fixedMemory) Free()                    {}

// onWazero uses the interpreter, which starts far sooner than the compiler. It returns an error if the module is invalid.
func onWazero(t *testing.T, guest *wasm.Guest, module []byte, size uint64) (_ outcome, err error) {
	ctx := context.Background()
	r := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer func() { _ = r.Close(ctx) }()
	result := withMemory(t, guest, size, func(space *memory.Space, o *outcome) {
		const i32, i64 = api.ValueTypeI32, api.ValueTypeI64
		global := func(m api.Module, i int) api.MutableGlobal {
			return m.ExportedGlobal(strconv.Itoa(i)).(api.MutableGlobal)
		}
		call := api.GoModuleFunc(func(_ context.Context, m api.Module, stack []uint64) {
			result, fuel := o.call(stack, global(m, wasm.GlobalFuel).Get())
			global(m, wasm.GlobalFuel).Set(fuel)
			stack[0] = result
		})
		if _, err := r.NewHostModuleBuilder(wasm.HostModule).NewFunctionBuilder().
			WithGoModuleFunction(call, []api.ValueType{i32, i64, i64, i64, i64, i64, i64, i32}, []api.ValueType{i64}).
			Export(wasm.ImportCall).Instantiate(ctx); err != nil {
			t.Fatal(err)
		}
		allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return fixedMemory(space.Buffer()[:size]) })
		var m api.Module
		if m, err = r.InstantiateWithConfig(experimental.WithMemoryAllocator(ctx, allocator), module, wazero.NewModuleConfig().WithName("")); err != nil {
			return
		}
		for i := range o.Globals {
			global(m, i).Set(0)
		}
		switch _, trap := m.ExportedFunction(wasm.ExportStart).Call(ctx); {
		case trap == nil:
			for i := range o.Globals {
				o.Globals[i] = global(m, i).Get()
			}
		case errors.Is(trap, errStopped):
			o.End = errStopped.Error()
		default:
			cause, stack, _ := strings.Cut(strings.TrimPrefix(trap.Error(), "wasm error: "), "\nwasm stack trace:\n\t.")
			function, _, _ := strings.Cut(stack, "(")
			o.End = cause + " in " + function
		}
	})
	return result, err
}
