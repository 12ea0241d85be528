package ir_test

import (
	"slices"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/ir"
	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/internal/guesttest"
)

// Package native tests that optimising changes nothing. This tests that it happens: code that it failed to recognise, as after a
// new release of Go, would still be right, but far slower.
func TestRecognisesWhatGoEmits(t *testing.T) {
	guest, err := wasm.Rewrite(guesttest.Link(t, "../../testdata/probe"), wasm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	listing, err := guest.List()
	if err != nil {
		t.Fatal(err)
	}
	hot, cold := map[string]int{}, map[string]int{}
	if err := ir.Each(listing, func(index int, f *ir.Func) error {
		if len(f.Tables) > 0 {
			t.Errorf("%s still jumps through its dispatcher", listing.Name(index))
		}
		for _, l := range f.Order {
			for _, s := range f.Blocks[l].Stmts {
				if s.Kind == ir.Call && s.B == nil && f.Blocks[l].Cold {
					cold[listing.Name(int(s.Arg))]++
				} else if s.Kind == ir.Call && s.B == nil && l != f.Entry {
					hot[listing.Name(int(s.Arg))]++
				}
			}
		}
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	var names []string
	for index := range listing.Len() {
		names = append(names, listing.Name(index))
	}
	for _, inlined := range []string{"internal_runtime_atomic.Load", "internal_runtime_atomic.Cas", "sync_atomic.LoadPointer", "runtime.memmove", "runtime.memequal"} {
		if !slices.Contains(names, inlined) || hot[inlined] > 0 {
			t.Errorf("%s is missing, or is called on %d usual paths", inlined, hot[inlined])
		}
	}
	for _, rare := range []string{"runtime.sigpanic", "runtime.morestack_noctxt", "runtime.gcWriteBarrier2", "runtime.panicdivide"} {
		if cold[rare] == 0 || hot[rare] > 0 {
			t.Errorf("%s is called on %d usual paths and %d cold ones", rare, hot[rare], cold[rare])
		}
	}
}
