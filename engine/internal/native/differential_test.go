package native_test

import (
	"flag"
	"reflect"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/internal/native"
	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/engine/internal/wasm/wasmtest"
	"github.com/seedfall/seedfall/engine/plan"
)

var programs = flag.Uint64("programs", 200, "how many random programs to compare with wazero")

func run(t *testing.T, guest *wasm.Guest, portable string) *engine.Result {
	t.Setenv("SEEDFALL_PORTABLE", portable)
	loaded, err := engine.LoadGuest(guest.Encode(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = loaded.Close() }()
	p := plan.Default()
	p.Limits.Busy = plan.Second
	w := engine.New(engine.Setup{Plan: &p, Guests: map[string]*engine.Guest{"": loaded}})
	defer w.Close()
	r, err := w.Run()
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func compile(program []byte) (*wasm.Guest, error) {
	guest, err := wasm.Rewrite(program, wasm.Options{})
	if err != nil {
		return nil, err
	}
	listing, err := guest.List()
	if err == nil {
		_, err = native.Compile(listing)
	}
	return guest, err
}

// This goes through the engine, and so through wazero's compiler.
func TestRandomProgramsAgreeWithWazero(t *testing.T) {
	outcomes := map[string]int{}
	for seed := range *programs {
		guest, err := compile(wasmtest.Random(seed))
		if err != nil {
			t.Fatalf("program %d: %v", seed, err)
		}
		got, want := run(t, guest, ""), run(t, guest, "1")
		if !reflect.DeepEqual(got, want) {
			t.Errorf("program %d: %s %q, but on wazero %s %q", seed, got.TraceHash, got.Message, want.TraceHash, want.Message)
		}
		outcomes[want.Message]++
	}
	if t.Log(outcomes); uint64(outcomes[""]) < *programs/2 || len(outcomes) < 4 {
		t.Error("most programs should end well, and the rest trap in several ways")
	}
}

func TestEndlessRecursionOverflowsTheStack(t *testing.T) {
	guest, err := compile(wasmtest.Recursive())
	if err != nil {
		t.Fatal(err)
	}
	got, want := run(t, guest, ""), run(t, guest, "1")
	if !strings.Contains(got.Message, "stack overflow") || !reflect.DeepEqual(got, want) {
		t.Errorf("got %s %q, and on wazero %s %q", got.TraceHash, got.Message, want.TraceHash, want.Message)
	}
}
