package guesttest

import (
	"bytes"
	"runtime"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/internal/image"
)

// NeedImages skips a test on a host that cannot run images.
func NeedImages(t testing.TB) {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("images run only on linux/amd64")
	}
}

// Image returns an image whose entry point, /bin/program, is the main package in dir, built for linux/amd64.
func Image(t testing.TB, dir string) *image.Image {
	t.Helper()
	return &image.Image{
		Config: image.Config{Entrypoint: []string{"/bin/program"}},
		Files: []image.File{
			{Path: "/bin", Type: image.Directory, Perm: 0o755},
			{Path: "/bin/program", Type: image.Regular, Perm: 0o755, Data: build(t, dir, []string{"GOOS=linux", "GOARCH=amd64", "CGO_ENABLED=0"}, "-tags=timetzdata")},
		},
	}
}

// Store returns an image as seedfall_image would store it.
func Store(t testing.TB, m *image.Image) []byte {
	t.Helper()
	var stored bytes.Buffer
	if err := m.Encode(&stored); err != nil {
		t.Fatal(err)
	}
	return stored.Bytes()
}

// LoadImage is Load for the Image of dir.
func LoadImage(t testing.TB, dir string) *engine.Guest {
	t.Helper()
	NeedImages(t)
	return loadOnce(t, "image of "+dir, func() ([]byte, error) { return Store(t, Image(t, dir)), nil })
}
