package image

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"
)

var sample = &Image{
	Config: Config{Entrypoint: []string{"a"}, Cmd: []string{"b"}, Env: map[string]string{"C": "d"}, UID: 1, GID: 2, Groups: []uint32{3}, WorkDir: "/d"},
	Files: []File{
		{Path: "/d", Type: Directory, Perm: 0o1777, Data: []byte{}},
		{Path: "/d/\xff", Type: Regular, Perm: 0o640, UID: 4, GID: 5, ModTime: 6, Data: []byte("first")},
		{Path: "/link", Type: Symlink, Target: "d/\xff", Data: []byte{}},
		{Path: "/z", Type: Regular, Data: []byte("last")},
	},
}

func encode(t testing.TB, m *Image) []byte {
	var b bytes.Buffer
	if err := m.Encode(&b); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func TestRoundTrip(t *testing.T) {
	stored := encode(t, sample)
	if got, err := Decode(stored); err != nil || !reflect.DeepEqual(got, sample) {
		t.Errorf("got %+v, %v", got, err)
	}
	if !Is(stored) || Is([]byte("\x00asm")) {
		t.Error("Is cannot tell an image from a module")
	}
}

func TestEveryPrefixIsRefused(t *testing.T) {
	stored := encode(t, sample)
	for size := range stored {
		if _, err := Decode(stored[:size]); !errors.Is(err, errDamaged) {
			t.Fatalf("the first %d bytes gave %v", size, err)
		}
	}
}

func TestAnotherVersionIsRefused(t *testing.T) {
	stored := bytes.Replace(encode(t, sample), []byte(`"version":1`), []byte(`"version":2`), 1)
	if _, err := Decode(stored); err == nil || !strings.Contains(err.Error(), "version 1, not 2") {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encode(f, sample))
	f.Fuzz(func(t *testing.T, stored []byte) {
		m, err := Decode(stored)
		if err != nil {
			return
		}
		if again, err := Decode(encode(t, m)); err != nil || !reflect.DeepEqual(again, m) {
			t.Errorf("%+v reads back as %+v, %v", m, again, err)
		}
	})
}
