package builder

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/internal/image"
)

var smallLimits = Limits{Bytes: 1 << 20, Entries: 100}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// tarOf makes a layer from entries that are written as listing writes them.
func tarOf(entries ...string) []byte {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, entry := range entries {
		name, data, _ := strings.Cut(entry, "=")
		header := tar.Header{Name: name, Typeflag: tar.TypeReg, Mode: 0o644, Size: int64(len(data))}
		if name, target, ok := strings.Cut(entry, " -> "); ok {
			header, data = tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target}, ""
		} else if name, target, ok := strings.Cut(entry, " => "); ok {
			header, data = tar.Header{Name: name, Typeflag: tar.TypeLink, Linkname: target}, ""
		} else if strings.HasSuffix(entry, "/") {
			header.Typeflag, header.Mode = tar.TypeDir, 0o755
		}
		check(w.WriteHeader(&header))
		must(w.Write([]byte(data)))
	}
	check(w.Close())
	return b.Bytes()
}

func gzipped(plain []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(w.Write(plain))
	check(w.Close())
	return b.Bytes()
}

func save(dir, name string, content []byte) string {
	name = filepath.Join(dir, name)
	check(os.MkdirAll(filepath.Dir(name), 0o777))
	check(os.WriteFile(name, content, 0o666))
	return name
}

// specOf saves the layers as 1.tar, 2.tar and so on.
func specOf(t *testing.T, layers ...[]byte) *Spec {
	dir, spec := t.TempDir(), new(Spec)
	for i, layer := range layers {
		spec.Layers = append(spec.Layers, save(dir, fmt.Sprintf("%d.tar", i+1), layer))
	}
	return spec
}

func build(t *testing.T, spec *Spec) *image.Image {
	t.Helper()
	m, err := Build(spec, smallLimits)
	if err != nil {
		t.Fatal(err)
	}
	checkFiles(t, m.Files)
	return m
}

func wantRefusal(t *testing.T, spec *Spec, phrase string) {
	t.Helper()
	if _, err := Build(spec, smallLimits); err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got the error %v, want one with %q", err, phrase)
	}
}

// listing writes "dir/", "file=data", "symlink -> target" and "link => target".
func listing(m *image.Image) string {
	var entries []string
	for _, f := range m.Files {
		suffix := map[image.Type]string{
			image.Directory: "/", image.Regular: "=" + string(f.Data), image.Symlink: " -> " + f.Target, image.HardLink: " => " + f.Target,
		}
		entries = append(entries, f.Path[1:]+suffix[f.Type])
	}
	return strings.Join(entries, ", ")
}

func wantListing(t *testing.T, m *image.Image, want string) {
	t.Helper()
	if got := listing(m); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// checkFiles checks what image.Image promises of its Files.
func checkFiles(t *testing.T, files []image.File) {
	t.Helper()
	types := map[string]image.Type{"/": image.Directory}
	for _, f := range files {
		target := types[f.Target]
		switch {
		case !path.IsAbs(f.Path) || path.Clean(f.Path) != f.Path || len(f.Path) > maxPath || hasNUL(f.Path):
			t.Fatalf("%q is no clean path", f.Path)
		case types[f.Path] != "":
			t.Fatalf("%q is there twice", f.Path)
		case types[path.Dir(f.Path)] != image.Directory:
			t.Fatalf("%q is in no directory", f.Path)
		case f.Type == image.HardLink && (target == "" || target == image.Directory || target == image.HardLink):
			t.Fatalf("%q is a link to %q, of the type %q", f.Path, f.Target, target)
		}
		types[f.Path] = f.Type
	}
}

func encoded(m *image.Image) []byte {
	var b bytes.Buffer
	check(m.Encode(&b))
	return b.Bytes()
}
