package builder

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/seedfall/seedfall/internal/image"
)

// An entry whose name has whiteoutPrefix removes the rest of its name, and opaqueWhiteout empties its directory.
const (
	whiteoutPrefix = ".wh."
	opaqueWhiteout = ".wh..wh..opq"
)

// headerRoom is what a tar stream may spend on the headers and padding of an entry, on average.
const headerRoom = 2048

// otherCompressions are known by their first bytes. The standard library has no reader for zstd or xz.
var otherCompressions = []struct{ name, magic string }{
	{"zstd", "\x28\xb5\x2f\xfd"},
	{"xz", "\xfd7zXZ\x00"},
	{"bzip2", "BZh91AY&SY"},
}

func (t *tree) addLayerFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return t.addLayer(file)
}

func (t *tree) addLayer(stored io.Reader) error {
	plain, err := decompress(bufio.NewReaderSize(stored, 1<<16))
	if err != nil {
		return err
	}
	// Entries are counted one by one. This bounds what the tar reader takes without returning any.
	stream := &io.LimitedReader{R: plain, N: t.limits.Bytes + headerRoom*t.limits.Entries}
	t.layer++
	if err = t.addEntries(tar.NewReader(stream)); err == nil {
		_, err = io.Copy(io.Discard, stream) // gzip's checksum is at the end.
	}
	if stream.N == 0 {
		return t.tooLarge()
	}
	return err
}

func decompress(stored *bufio.Reader) (io.Reader, error) {
	head, _ := stored.Peek(16) // The next read repeats an error.
	if bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		return gzip.NewReader(stored)
	}
	for _, other := range otherCompressions {
		if bytes.HasPrefix(head, []byte(other.magic)) {
			return nil, fmt.Errorf("it is compressed with %s, which seedfall cannot read; recompress it with gzip, or give a plain tar", other.name)
		}
	}
	return stored, nil
}

func (t *tree) addEntries(archive *tar.Reader) error {
	for place := "not a tar file, plain or compressed with gzip"; ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return fmt.Errorf("%s: %w", place, err)
		}
		if err := t.addEntry(header, archive); err != nil {
			return fmt.Errorf("entry %.200q: %w", header.Name, err)
		}
		place = fmt.Sprintf("damaged after the entry %.200q", header.Name)
	}
}

func (t *tree) addEntry(header *tar.Header, data io.Reader) error {
	if err := t.spend(0, 1); err != nil || header.Typeflag == tar.TypeXGlobalHeader {
		return err
	}
	parts, err := split(header.Name)
	if err != nil {
		return err
	}
	if last := len(parts) - 1; last >= 0 && strings.HasPrefix(parts[last], whiteoutPrefix) {
		return t.whiteOut(parts[:last], parts[last])
	}
	if uint64(header.Uid) >= math.MaxUint32 || uint64(header.Gid) >= math.MaxUint32 {
		return fmt.Errorf("its owner, %d:%d, is out of range", header.Uid, header.Gid)
	}
	file := &image.File{Perm: uint32(header.Mode & 0o7777), UID: uint32(header.Uid), GID: uint32(header.Gid), ModTime: header.ModTime.Unix()}
	switch header.Typeflag {
	case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
		file.Type = image.Regular
		file.Data, err = t.read(data, header.Size)
	case tar.TypeDir:
		file.Type = image.Directory
	case tar.TypeSymlink:
		file.Type, file.Perm, file.Target = image.Symlink, 0o777, header.Linkname
	case tar.TypeLink:
		if file, err = t.linkTarget(header.Linkname); err != nil {
			err = fmt.Errorf("the hard link to %.200q: %w", header.Linkname, err)
		}
	case tar.TypeFifo:
		file.Type = image.FIFO
	case tar.TypeChar, tar.TypeBlock:
		return nil // A node has its own devices.
	default:
		err = fmt.Errorf("unknown type %q", header.Typeflag)
	}
	if err != nil {
		return err
	}
	return t.add(parts, file)
}

func (t *tree) read(from io.Reader, size int64) ([]byte, error) {
	if err := t.spend(size, 0); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(from, data); err != nil {
		return nil, fmt.Errorf("reading its %d bytes: %w", size, err)
	}
	return data, nil
}

func (t *tree) whiteOut(dirParts []string, name string) error {
	dir, err := t.find(dirParts)
	switch {
	case dir == nil:
	case name == opaqueWhiteout:
		t.hideAll(dir)
	default:
		t.hide(dir, strings.TrimPrefix(name, whiteoutPrefix))
	}
	return err
}

func (t *tree) linkTarget(name string) (*image.File, error) {
	parts, err := split(name)
	if err != nil {
		return nil, err
	}
	target := t.root
	if last := len(parts) - 1; last >= 0 {
		if target, err = t.find(parts[:last]); err != nil {
			return nil, err
		} else if target != nil {
			target = target.children[parts[last]]
		}
	}
	switch {
	case target == nil:
		return nil, errors.New("no earlier entry has that name")
	case target.Type == image.Directory:
		return nil, errors.New("that is a directory")
	}
	return target.File, nil
}
