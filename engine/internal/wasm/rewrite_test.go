package wasm_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/engine/internal/wasm/wasmtest"
)

func TestRefusals(t *testing.T) {
	program := wasmtest.Random(1)
	edit := func(old, new string) []byte { return bytes.Replace(program, []byte(old), []byte(new), 1) }
	for want, program := range map[string][]byte{
		"not a WebAssembly module":         []byte("\x7fELF"),
		"malformed or truncated":           program[:len(program)/2],
		"stripped of its function names":   edit("\x04name", "\x04nope"),
		"not built with seedfall's":        edit("seedfall", "wasi_one"),
		"has no function _rt0_wasm_wasip1": edit("_rt0_wasm_wasip1", "_rt0_wasm_js____"),
		"its globals are not those":        edit("\x7e\x01\x42\x00\x0b", "\x7f\x01\x41\x00\x0b"),
		"uses global 8":                    wasmtest.Of(byte(wasm.OpI64Const), 63, byte(wasm.OpGlobalSet), wasm.GlobalFuel),
		"uses global 99":                   wasmtest.Of(byte(wasm.OpGlobalGet), 99, byte(wasm.OpDrop)),
		"calls function 11":                wasmtest.Of(byte(wasm.OpCall), 11),
		"not the wrapper of an import":     wasmtest.Of(0x03, 0x40, byte(wasm.OpCall), 0, 0x0c, 0, 0x0b, 0x41, 0, 0x0f),
	} {
		if _, err := wasm.Rewrite(program, wasm.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestGuestSurvivesEncoding(t *testing.T) {
	guest, err := wasm.Rewrite(wasmtest.Random(1), wasm.Options{})
	if err != nil {
		t.Fatal(err)
	}
	file := guest.Encode()
	if back, err := wasm.Decode(file); err != nil || !bytes.Equal(back.Encode(), file) {
		t.Errorf("decoding: %v", err)
	}
	for size := 0; size < len(file); size += 1 + size/4 {
		if _, err := wasm.Decode(file[:size]); err == nil {
			t.Errorf("the first %d bytes decoded", size)
		}
	}
}
