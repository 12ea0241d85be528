package builder

import (
	"archive/tar"
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedfall/seedfall/internal/image"
)

// layersOf reads layers that are separated by " | ", with entries separated by ", ".
func layersOf(script string) (layers [][]byte) {
	for layer := range strings.SplitSeq(script, " | ") {
		layers = append(layers, tarOf(strings.Split(layer, ", ")...))
	}
	return layers
}

var layerCases = []struct{ name, layers, want string }{
	{"spellings of a path", "./, ./b=1, /a//c=2", "a/, a/c=2, b=1"},
	{"a later file wins", "a=1, d/x=1 | a=2, d/", "a=2, d/, d/x=1"},
	{"changes of type", "d/x=1, f=1, l -> d | d=2, f/, l/", "d=2, f/, l/"},
	{"a file replaces a link, not its target", "a=1, l -> a | l=2", "a=1, l=2"},
	{"whiteout", "a=1, d/x=1, e=1 | .wh.a, .wh.d, .wh.none, none/.wh.x, e/.wh.x", "e=1"},
	{"a whiteout spares its own layer", "d/old=1 | a=1, .wh.a, d/new=1, .wh.d", "a=1, d/, d/new=1"},
	{"opaque first", "d/a=1, d/s/a=1, e=1 | d/.wh..wh..opq, d/s/b=2", "d/, d/s/, d/s/b=2, e=1"},
	{"opaque last", "d/a=1, d/s/a=1, e=1 | d/s/b=2, d/.wh..wh..opq", "d/, d/s/, d/s/b=2, e=1"},
	{"whiteouts of dots", "d/a=1 | d/.wh.., d/.wh...", "d/, d/a=1"},
	{"hard links", "z=1, a => z | m => /a", "a=1, m => /a, z => /a"},
	{"a hard link outlives its target", "a=1, b => a, c => a | .wh.a, b=2", "b=2, c=1"},
	{"a relative link as a parent", "usr/lib/, lib -> usr/lib | lib/a=1, b => lib/a", "b=1, lib -> usr/lib, usr/, usr/lib/, usr/lib/a => /b"},
	{"an absolute link stays in the root", "d/l -> /../../etc, d/l/passwd=1", "d/, d/l -> /../../etc, etc/, etc/passwd=1"},
	{"so do links that climb together", "d/up -> .., d/l -> up/../x, d/l/a=1", "d/, d/l -> up/../x, d/up -> .., x/, x/a=1"},
	{"a whiteout through a link", "d/a=1, l -> d | l/.wh.a", "d/, l -> d"},
}

func TestLayers(t *testing.T) {
	for _, c := range layerCases {
		t.Run(c.name, func(t *testing.T) { wantListing(t, build(t, specOf(t, layersOf(c.layers)...)), c.want) })
	}
}

func TestBadEntries(t *testing.T) {
	for layers, want := range map[string]string{
		"a=1 | ../x=1":           `2.tar: entry "../x": a path cannot hold ".."`,
		"a/../b=1":               `1.tar: entry "a/../b": a path cannot hold ".."`,
		"h => ../etc/passwd":     `entry "h": the hard link to "../etc/passwd": a path cannot hold ".."`,
		"h => /etc/passwd":       `entry "h": the hard link to "/etc/passwd": no earlier entry`,
		"d/, h => d":             "that is a directory",
		"d/l -> ../../x":         `entry "d/l": the symbolic link to "../../x" leads out of the root`,
		"d -> /, d/l -> ../x":    "leads out of the root",
		"d/l -> ../x, m => d/l":  `entry "m": the symbolic link to "../x" leads out of the root`,
		"l -> ":                  "1 to 4095 bytes",
		"a -> b, b -> a, a/x=1":  "too many levels of symbolic links",
		"f=1, f/x=1":             `"/f" is not a directory`,
		".=1":                    "the root must be a directory",
		strings.Repeat("n", 256): "each name in it 255",
	} {
		wantRefusal(t, specOf(t, layersOf(layers)...), want)
	}
}

// headersOf makes a layer of headers alone, whatever sizes they claim.
func headersOf(headers ...tar.Header) []byte {
	var b bytes.Buffer
	for _, header := range headers {
		check(tar.NewWriter(&b).WriteHeader(&header))
	}
	return b.Bytes()
}

// sparse makes a layer with one file that is all hole. The tar writer drops the records of sparse files, so they are
// written under another name of the same length.
func sparse(size int) []byte {
	records := map[string]string{"XXX.sparse.size": fmt.Sprint(size), "XXX.sparse.numblocks": "1", "XXX.sparse.map": "0,0"}
	return bytes.ReplaceAll(headersOf(tar.Header{Name: "hole", PAXRecords: records}), []byte("XXX."), []byte("GNU."))
}

func TestBadLayers(t *testing.T) {
	good := tarOf("a=" + strings.Repeat("x", 2000))
	badSum := gzipped(good)
	badSum[len(badSum)-5]++
	extension := headersOf(tar.Header{Name: "a", PAXRecords: map[string]string{"comment": "x"}})[:1024]
	for _, c := range []struct {
		layer []byte
		want  string
	}{
		{[]byte("\x28\xb5\x2f\xfd..."), "1.tar: it is compressed with zstd, which seedfall cannot read; recompress it with gzip"},
		{[]byte("\xfd7zXZ\x00..."), "compressed with xz"},
		{bytes.Repeat([]byte("text\n"), 200), "not a tar file"},
		{good[:1000], `entry "a": reading its 2000 bytes`},
		{badSum, "invalid checksum"},
		{headersOf(tar.Header{Name: "a", Uid: -1, Format: tar.FormatGNU}), "out of range"},
		{headersOf(tar.Header{Name: "huge", Size: 1 << 62}), `entry "huge": the image unpacks to more than 1 MiB`},
		{sparse(1 << 30), `entry "hole": the image unpacks to more than 1 MiB`},
		{gzipped(tarOf("zeros=" + string(make([]byte, 2<<20)))), `entry "zeros": the image unpacks to more than 1 MiB`},
		{gzipped(bytes.Repeat(extension, 2000)), "unpacks to more than"},
		{gzipped(append(tarOf(), make([]byte, 2<<20)...)), "unpacks to more than"},
		{tarOf(slices.Repeat([]string{"same=1"}, 101)...), `entry "same": the image has more than 100 entries`},
		{tarOf(strings.Repeat("d/", 200)), "more than 100 entries"},
	} {
		wantRefusal(t, specOf(t, c.layer), c.want)
	}
	half := tarOf("a=" + strings.Repeat("x", 600<<10))
	wantRefusal(t, specOf(t, half, half), `2.tar: entry "a": the image unpacks to more than`)
}

func TestAttributes(t *testing.T) {
	m := build(t, specOf(t, sparse(3), gzipped(headersOf(
		tar.Header{Name: "null", Typeflag: tar.TypeChar},
		tar.Header{Name: "pipe", Typeflag: tar.TypeFifo, Mode: 0o600},
		tar.Header{Name: "su\xff", Mode: 0o104711, Uid: 7, Gid: 8, ModTime: time.Unix(99, 0), Format: tar.FormatGNU},
	))))
	want := []image.File{
		{Path: "/hole", Type: image.Regular, Data: []byte{0, 0, 0}},
		{Path: "/pipe", Type: image.FIFO, Perm: 0o600},
		{Path: "/su\xff", Type: image.Regular, Perm: 0o4711, UID: 7, GID: 8, ModTime: 99, Data: []byte{}},
	}
	if !reflect.DeepEqual(m.Files, want) {
		t.Errorf("got %+v", m.Files)
	}
}

func FuzzLayers(f *testing.F) {
	for _, c := range layerCases {
		layers := layersOf(c.layers)
		f.Add(layers[0], layers[len(layers)-1])
	}
	f.Add(sparse(100), gzipped(tarOf("etc/passwd=app:x:1:2::/home:/bin/sh", "etc/group=g:x:3:app")))
	f.Fuzz(func(t *testing.T, lower, upper []byte) {
		unpack := func() *image.Image {
			tree := newTree(smallLimits)
			if tree.addLayer(bytes.NewReader(lower)) != nil || tree.addLayer(bytes.NewReader(upper)) != nil {
				return nil
			}
			config, err := tree.configure(&Spec{User: "1", WorkDir: "/d/w"}, &ociConfig{})
			if err != nil {
				return nil
			}
			return &image.Image{Config: config, Files: tree.files()}
		}
		if m := unpack(); m != nil {
			checkFiles(t, m.Files)
			if stored := encoded(m); !bytes.Equal(stored, encoded(unpack())) || listing(must(image.Decode(stored))) != listing(m) {
				t.Errorf("the image does not repeat: %s", listing(m))
			}
		}
	})
}
