package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/image"
)

// setupTime bounds the virtual time of an image's setup.
const setupTime = plan.Hour

// PrepareImage is for seedfall's own runner. It runs a command in an image, on a healthy machine, and returns the image with
// the files as that has left them. If the command does not pass, there is only its Result. sink may be nil.
func PrepareImage(m *image.Image, setup []string, sink func(trace.Event)) (*image.Image, *Result, error) {
	running := *m
	running.Config.Entrypoint, running.Config.Cmd = setup, nil
	guest, err := newImageGuest(&running)
	if err != nil {
		return nil, nil, err
	}
	defer guest.image.Close()
	p := plan.Default()
	p.Workload.Binary, p.Duration, p.Limits.Busy = "setup", setupTime, setupTime
	w := New(Setup{Plan: &p, Guests: map[string]*Guest{"setup": guest}, Trace: sink, preparesImage: true})
	defer w.Close()
	result, err := w.Run()
	if err != nil || result.Verdict != Pass {
		return nil, result, err
	}
	d, size := w.cluster.workload().Disk, plan.Size(0)
	for f := range (Tree{d}).Files() {
		if d.Original(disk.Ino(f.Inode)) != nil {
			continue
		}
		if size += plan.Size(f.Size); size > p.Limits.Disk { // Holes take no room on the disk, but do in an image.
			return nil, result, fmt.Errorf("the setup has written more than %v of files", p.Limits.Disk)
		}
	}
	return &image.Image{Config: m.Config, Files: filesOf(d)}, result, nil
}

// filesOf returns what is on a disk, less what each machine gets anyway.
func filesOf(d *disk.Disk) (files []image.File) {
	tree, firstNames := Tree{d}, map[uint32]string{}
	for f := range tree.Files() {
		s := d.Stat(disk.Ino(f.Inode))
		file := image.File{Path: f.Path, Perm: uint32(s.Mode & disk.PermMask), UID: s.UID, GID: s.GID, ModTime: int64(s.Mtime) / 1e9, Target: f.Target}
		switch kind := s.Mode.Type(); {
		case kernel.IsMounted(f.Path) || slices.Contains(kernel.MachineFiles, f.Path) || kind == disk.Socket:
			continue
		case firstNames[f.Inode] != "":
			file.Type, file.Target = image.HardLink, firstNames[f.Inode]
		case kind == disk.Directory:
			file.Type = image.Directory
		case kind == disk.Symlink:
			file.Type = image.Symlink
		case kind == disk.FIFO:
			file.Type = image.FIFO
		default:
			if file.Type, file.Data = image.Regular, d.Original(disk.Ino(f.Inode)); file.Data == nil {
				file.Data = make([]byte, f.Size)
				d.Read(disk.Ino(f.Inode), 0, file.Data)
			}
		}
		firstNames[f.Inode] = cmp.Or(firstNames[f.Inode], f.Path)
		files = append(files, file)
	}
	return files
}
