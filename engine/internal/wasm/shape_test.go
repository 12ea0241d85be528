package wasm

import (
	"context"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/seedfall/seedfall/engine/internal/wasm/wasmtest"
	"github.com/seedfall/seedfall/overlays/abi"
)

// runPlain runs a module on wazero's interpreter, and returns the memory that it prints.
func runPlain(t *testing.T, code, data []byte) (memory []byte, trapped bool) {
	ctx := context.Background()
	r := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	defer func() { _ = r.Close(ctx) }()
	const i32, i64 = api.ValueTypeI32, api.ValueTypeI64
	call := api.GoModuleFunc(func(_ context.Context, m api.Module, stack []uint64) {
		if uint32(stack[0]) == abi.CallPrint {
			window, _ := m.Memory().Read(uint32(stack[1]), uint32(stack[2]))
			memory = append(memory, window...)
		}
		stack[0] = 0
	})
	_, err := r.NewHostModuleBuilder(HostModule).NewFunctionBuilder().
		WithGoModuleFunction(call, []api.ValueType{i32, i64, i64, i64, i64, i64, i64, i32}, []api.ValueType{i64}).
		Export(ImportCall).Instantiate(ctx)
	if err != nil {
		t.Fatal(err)
	}
	module, err := r.Instantiate(ctx, code)
	if err != nil {
		t.Fatal(err)
	}
	module.Memory().Write(0, data)
	_, err = module.ExportedFunction(ExportStart).Call(ctx)
	return memory, err != nil
}

// Once metered, random functions must compute what they did without fuel, whether or not the rewriter
// knows their shape.
func TestRewritingKeepsResults(t *testing.T) {
	finished := 0
	for seed := range uint64(100) {
		guest, err := Rewrite(wasmtest.Random(seed), Options{})
		if err != nil {
			t.Fatal(err)
		}
		// The baseline differs from the original only in its exports, and in NaNs, whose bits wasm leaves open.
		m, _ := decodeModule(wasmtest.Random(seed))
		w := &rewriter{module: m}
		if w.findImports() != nil || w.findFunctions() != nil {
			t.Fatal("the program is not whole")
		}
		for i, body := range m.bodies {
			f, _ := decodeFunction(body, m.params[m.types[i]])
			w.rewriteInstructions(f)
			m.bodies[i] = f.encode(nil)
		}
		w.exposeState()
		want, wantTrap := runPlain(t, m.encode(), m.data)
		if got, trapped := runPlain(t, guest.Code, guest.Data); string(got) != string(want) || trapped != wantTrap {
			t.Errorf("program %d computes something else", seed)
		}
		if len(want) > 0 {
			finished++
		}
	}
	if finished < 50 {
		t.Errorf("only %d programs finished", finished)
	}
}

// A local that the rewriter adds may hold a NaN of the CPU's choosing, which must never reach memory.
func TestOnlyGosRegistersAreSaved(t *testing.T) {
	saved := 0
	for seed := range uint64(200) {
		program := wasmtest.Wild(seed)
		guest, err := Rewrite(program, Options{})
		if err != nil {
			t.Fatal(err)
		}
		before, _ := decodeModule(program)
		after, _ := decodeModule(guest.Code)
		for i, body := range before.bodies {
			original, _ := decodeFunction(body, before.params[before.types[i]])
			f, _ := decodeFunction(after.bodies[i], before.params[before.types[i]])
			for at, in := range f.Code {
				if in == with(OpI32Const, abi.SharedAddress) && f.Code[at+1].Op == OpLocalGet {
					if saved++; f.Code[at+1].Arg >= int64(len(original.Locals)) {
						t.Fatalf("program %d saves a local of the rewriter's", seed)
					}
				}
			}
		}
	}
	if saved == 0 {
		t.Error("no register is saved")
	}
}
