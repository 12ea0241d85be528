package native_test

import (
	"bytes"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/native"
	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/internal/guesttest"
)

func list(t testing.TB, dir string, options wasm.Options) *wasm.Listing {
	guest, err := wasm.Rewrite(guesttest.Link(t, dir), options)
	if err != nil {
		t.Fatal(err)
	}
	listing, err := guest.List()
	if err != nil {
		t.Fatal(err)
	}
	return listing
}

// requireShortcuts checks that compiled Go code meets the conditions of what makes it fast. Were it not to, it would
// still be right.
func requireShortcuts(t *testing.T, listing *wasm.Listing, options wasm.Options) {
	flat := 0
	for index := listing.Imports(); index < listing.Len(); index++ {
		f, err := listing.Body(index)
		if err != nil {
			t.Fatal(err)
		}
		if _, _, ok := f.Dispatcher(); ok {
			if flat++; !listing.MirrorsSP(f) {
				t.Errorf("%s does not mirror the stack pointer", listing.Name(index))
			}
		}
	}
	if options.Flat && flat < listing.Len()*8/10 {
		t.Errorf("only %d of %d functions have a dispatcher", flat, listing.Len())
	}
}

// A refusal would go unnoticed elsewhere, as wazero takes over.
func TestCompilesWhatGoEmits(t *testing.T) {
	for _, options := range []wasm.Options{{Flat: true}, {}} {
		listing := list(t, "../../testdata/probe", options)
		code, err := native.Compile(listing)
		if err != nil {
			t.Fatal(err)
		}
		requireShortcuts(t, listing, options)
		file := code.Encode()
		t.Logf("%+v: %d functions, %d bytes", options, listing.Len(), len(file))
		if again, _ := native.Compile(listing); !bytes.Equal(again.Encode(), file) {
			t.Error("compiling twice gave different code")
		}
		if decoded, err := native.Decode(file); err != nil || !bytes.Equal(decoded.Encode(), file) {
			t.Errorf("decoding: %v", err)
		}
		for _, size := range []int{0, 11, 100, len(file) - 1} {
			if _, err := native.Decode(file[:size]); err == nil {
				t.Errorf("the first %d bytes decoded", size)
			}
		}
	}
}
