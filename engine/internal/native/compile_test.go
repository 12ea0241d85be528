package native_test

import (
	"bytes"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/native"
	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/internal/guesttest"
)

// A refusal would go unnoticed elsewhere, as wazero takes over.
func TestCompilesWhatGoEmits(t *testing.T) {
	guest, err := wasm.Rewrite(guesttest.Link(t, "../../testdata/probe"), wasm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	listing, err := guest.List()
	if err != nil {
		t.Fatal(err)
	}
	code, err := native.Compile(listing)
	if err != nil {
		t.Fatal(err)
	}
	file := code.Encode()
	t.Logf("%d functions, %d bytes", listing.Len(), len(file))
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
