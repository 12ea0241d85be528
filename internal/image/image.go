// Package image is the root file system and the entry point of a Linux program, and the file that stores them.
package image

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Image is all that a node needs to run a Linux program.
type Image struct {
	Config Config
	// Files has each directory before what is in it. No path leads through a symbolic link, and none is there twice.
	Files []File
}

// Config says how the program starts.
type Config struct {
	// Entrypoint and then Cmd are its command line. A node's args take the place of Cmd.
	Entrypoint []string          `json:"entrypoint"`
	Cmd        []string          `json:"cmd"`
	Env        map[string]string `json:"env"`
	UID        uint32            `json:"uid"`
	GID        uint32            `json:"gid"`
	Groups     []uint32          `json:"groups"`
	// WorkDir is empty for the root.
	WorkDir string `json:"workdir"`
}

// Type is a kind of File.
type Type string

// The kinds of File. An image has no devices: a node gets its own.
const (
	Regular   Type = "file"
	Directory Type = "directory"
	Symlink   Type = "symlink"
	HardLink  Type = "link"
	FIFO      Type = "fifo"
)

// File is one name in an Image.
type File struct {
	// Path is absolute and clean.
	Path string
	Type Type
	// Perm has the low 12 bits of st_mode.
	Perm, UID, GID uint32
	// ModTime is in seconds since 1970.
	ModTime int64
	// Target is the text of a Symlink, or the Path of the earlier file that a HardLink is another name of.
	Target string
	Data   []byte
}

// Version is the version of the stored form.
const Version = 1

// The stored form is magic, the size of the index as 8 bytes, the index as JSON, and then the data of the files.
const magic = "seedfall image\n\x00"

type index struct {
	Version int     `json:"version"`
	Config  Config  `json:"config"`
	Entries []entry `json:"entries"`
}

// entry has names as bytes, since they need not be UTF-8.
type entry struct {
	Path    []byte `json:"path"`
	Type    Type   `json:"type"`
	Perm    uint32 `json:"perm"`
	UID     uint32 `json:"uid,omitempty"`
	GID     uint32 `json:"gid,omitempty"`
	ModTime int64  `json:"time,omitempty"`
	Target  []byte `json:"target,omitempty"`
	Size    uint64 `json:"size,omitempty"`
}

// Is reports whether some bytes start as a stored Image does.
func Is(stored []byte) bool { return bytes.HasPrefix(stored, []byte(magic)) }

// Encode stores the Image. The same Image always gives the same bytes.
func (m *Image) Encode(w io.Writer) error {
	x := index{Version: Version, Config: m.Config}
	for _, f := range m.Files {
		x.Entries = append(x.Entries, entry{[]byte(f.Path), f.Type, f.Perm, f.UID, f.GID, f.ModTime, []byte(f.Target), uint64(len(f.Data))})
	}
	head, err := json.Marshal(x)
	if err != nil {
		return err
	}
	_, err = w.Write(append(binary.LittleEndian.AppendUint64([]byte(magic), uint64(len(head))), head...))
	for i := 0; i < len(m.Files) && err == nil; i++ {
		_, err = w.Write(m.Files[i].Data)
	}
	return err
}

var errDamaged = errors.New("the image is cut short or damaged")

// Decode reads what Encode stored. The Image shares the bytes, which must never change.
func Decode(stored []byte) (*Image, error) {
	rest, ok := bytes.CutPrefix(stored, []byte(magic))
	if !ok || len(rest) < 8 || binary.LittleEndian.Uint64(rest) > uint64(len(rest)-8) {
		return nil, errDamaged
	}
	end := 8 + binary.LittleEndian.Uint64(rest)
	var x index
	if err := json.Unmarshal(rest[8:end], &x); err != nil {
		return nil, fmt.Errorf("%w: %w", errDamaged, err)
	}
	if x.Version != Version {
		return nil, fmt.Errorf("this seedfall reads images of version %d, not %d", Version, x.Version)
	}
	m, data := &Image{Config: x.Config}, rest[end:]
	for _, e := range x.Entries {
		if e.Size > uint64(len(data)) {
			return nil, errDamaged
		}
		m.Files = append(m.Files, File{string(e.Path), e.Type, e.Perm, e.UID, e.GID, e.ModTime, string(e.Target), data[:e.Size:e.Size]})
		data = data[e.Size:]
	}
	return m, nil
}
