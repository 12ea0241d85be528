package native_test

import (
	"bytes"
	"hash/fnv"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/engine/internal/native"
	"github.com/seedfall/seedfall/engine/internal/reshape"
	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/engine/internal/wasm/wasmtest"
)

func needNative(t testing.TB) {
	if !native.Supported() {
		t.Skip("this host cannot run native code")
	}
}

// compare runs a program as native code, reshaped for wazero, and as the rewriter left it, in a memory of a size.
// It returns how it ended, or why it was not compared.
func compare(t *testing.T, program []byte, size uint64) (end string, err error) {
	t.Helper()
	guest, err := wasm.Rewrite(program, wasm.Options{})
	if err != nil {
		return "", err
	}
	if guest, err = wasm.Decode(guest.Encode()); err != nil {
		t.Fatal(err)
	}
	listing, err := guest.List()
	if err != nil {
		return "", err
	}
	code, err := native.Compile(listing)
	if err != nil {
		return "", err
	}
	// Resuming costs no fuel, so nothing here would stop a loop in that function.
	if resume, _ := listing.Body(listing.Resume); slices.ContainsFunc(resume.Code, func(in wasm.Instr) bool { return in.Op == wasm.OpLoop }) {
		return "unmetered", nil
	}
	// Even what wazero finds invalid must stay confined, so it is run first.
	got := onNative(t, guest, listing, code, size)
	want, err := onWazero(t, guest, guest.Code, size)
	if err != nil {
		return "", err
	}
	end, _, _ = strings.Cut(want.End, " in ")
	if end == native.StackOverflow.String() {
		return end, nil // The interpreter's stack has room for only 2,000 calls.
	}
	// Reshaping relies on the memory that the guest asks for.
	if size >= guest.Size {
		compareReshaped(t, guest, size, got, hasPlainNames(listing))
	}
	// A trap in an inlined function names its caller.
	got.End, _, _ = strings.Cut(got.End, " in ")
	if want.End = end; got != want {
		t.Errorf("native: %+v\nwazero: %+v", got, want)
	}
	return end, nil
}

func compareReshaped(t *testing.T, guest *wasm.Guest, size uint64, want outcome, named bool) {
	t.Helper()
	module, err := reshape.Module(guest)
	if err != nil {
		t.Fatal(err)
	}
	got, err := onWazero(t, guest, module, size)
	if err != nil {
		t.Fatal(err)
	}
	if strings.HasPrefix(want.End, native.OutOfBounds.String()) {
		got.Memory = want.Memory // One check stands for several accesses, and comes before the first.
	}
	if !named {
		got.End, _, _ = strings.Cut(got.End, " in ")
		want.End, _, _ = strings.Cut(want.End, " in ")
	}
	if got != want {
		t.Errorf("reshaped: %+v\nnative:   %+v", got, want)
	}
}

// hasPlainNames reports whether every name of the program's own can be read back from wazero's stack trace.
func hasPlainNames(listing *wasm.Listing) bool {
	const added = 2 // by the rewriter
	for i := listing.Imports(); i < listing.Len()-added; i++ {
		if name := listing.Name(i); name == "" || strings.Contains(name, "(") {
			return false
		}
	}
	return true
}

func TestWildProgramsAgreeWithWazero(t *testing.T) {
	needNative(t)
	ends := map[string]uint64{}
	for seed := range 3 * *programs {
		end, err := compare(t, wasmtest.Wild(seed), memory.Size)
		if err != nil || t.Failed() {
			t.Fatalf("program %d failed (%v)", seed, err)
		}
		ends[end]++
	}
	if t.Log(ends); ends[""] < *programs/2 || len(ends) < 4 {
		t.Error("many programs should end well, and the rest trap in several ways")
	}
}

// Whatever the bytes, the rewriter and the compiler do not panic, and what they compile does what it does on wazero.
// Few changes to a module leave it valid, so an input that is no module at all is the seed of a generated one.
func FuzzCompile(f *testing.F) {
	needNative(f)
	for seed := range uint64(4) {
		f.Add(wasmtest.Random(seed))
		f.Add([]byte{byte(seed)})
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		if bytes.HasPrefix(input, []byte("\x00asm")) {
			// It may fill all its memory, so it gets little.
			_, _ = compare(t, input, 20*memory.PageSize)
			return
		}
		hash := fnv.New64()
		_, _ = hash.Write(input)
		if _, err := compare(t, wasmtest.Wild(hash.Sum64()), memory.Size); err != nil {
			t.Error(err)
		}
	})
}
