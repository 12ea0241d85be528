package kernel

import (
	"fmt"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/plan"
)

func (r *fileRig) mapFile(fd, size, prot int64) int64 {
	r.t.Helper()
	return r.must("mmap", 0, size, prot, mapShared, fd, 0)
}

// afterPowerLosses returns the set of what a file may start with once the power has failed.
func (r *fileRig) afterPowerLosses(path string, size int) string {
	seen := map[string]bool{}
	for salt := range uint32(40) {
		h, data := r.Clone(r.Env), make([]byte, size)
		h.LosePower(&plan.Fault{Salt: salt})
		ino, _ := h.Disk.Lookup(disk.Root, path, true)
		seen[string(data[:h.Disk.Read(ino, 0, data)])] = true
	}
	return strings.ReplaceAll(fmt.Sprint(seen), ":true", "")
}

func TestStoresAndPowerLosses(t *testing.T) {
	const msSync, msAsync = 4, 1
	for _, test := range []struct {
		name string
		then func(r *fileRig, fd, addr int64)
		want string
	}{
		{"nothing", func(*fileRig, int64, int64) {}, "map[new old]"},
		{"munmap", func(r *fileRig, _, addr int64) { r.must("munmap", addr, 8192) }, "map[new old]"},
		{"MS_ASYNC", func(r *fileRig, _, addr int64) { r.must("msync", addr, 3, msAsync) }, "map[new old]"},
		{"sync_file_range", func(r *fileRig, fd, _ int64) { r.must("sync_file_range", fd, 0, 0, 7) }, "map[new old]"},
		{"msync of another page", func(r *fileRig, _, addr int64) { r.must("msync", addr+4096, 1, msSync) }, "map[new old]"},
		{"msync", func(r *fileRig, _, addr int64) { r.must("msync", addr, 3, msSync) }, "map[new]"},
		{"fdatasync", func(r *fileRig, fd, _ int64) { r.must("fdatasync", fd) }, "map[new]"},
		{"syncfs", func(r *fileRig, fd, _ int64) { r.must("syncfs", fd) }, "map[new]"},
		{"O_DSYNC", func(r *fileRig, _, _ int64) {
			r.write(r.must("openat", atCwd, r.text("/f"), oWriteOnly|oDataSync), 0, "NE")
		}, "map[NEw]"},
	} {
		r := newFileRig(t)
		fd := r.open("/f")
		r.write(fd, 0, "old"+strings.Repeat(".", 8000))
		r.must("fsync", fd)
		addr := r.mapFile(fd, 8192, protWrite)
		copy(r.at(addr, 3), "new")
		test.then(r, fd, addr)
		r.Processes[0].Reap()
		if got := r.afterPowerLosses("/f", 3); got != test.want {
			t.Errorf("a store and then %s leaves %s, want %s", test.name, got, test.want)
		}
		if r.boot(); strings.ToLower(r.read(r.open("/f"), 0, 3)) != "new" {
			t.Errorf("a store and then %s does not outlive its process", test.name)
		}
	}
}

func TestStoredZerosOutliveARestore(t *testing.T) {
	const size = 8 << 20
	r := newFileRig(t)
	fd := r.open("/f")
	r.write(fd, size-3, "old")
	clear(r.at(r.mapFile(fd, size, protWrite)+size-3, 3))
	if err := r.space.Load(r.space.Snapshot()); err != nil {
		t.Fatal(err)
	}
	r.must("fsync", fd)
	if got := r.read(fd, size-3, 3); got != "\x00\x00\x00" {
		t.Errorf("the file has %q", got)
	}
}

func TestMappingsShowDamageAndDoNotHealIt(t *testing.T) {
	r := newFileRig(t)
	fd := r.open("/f")
	r.write(fd, 0, "good")
	r.must("fsync", fd)
	addr := r.mapFile(fd, 4, protWrite)
	ino, _ := r.Disk.Lookup(disk.Root, "/f", true)
	r.Disk.Scribble(ino, 0, []byte("evil"))
	r.Processes[0].ShowEvictions()
	if got := string(r.at(addr, 4)) + r.read(fd, 0, 4); got != "evilevil" {
		t.Errorf("the mapping and the file have %q", got)
	}
}

func TestMappingsThatCannotBeServedAreUnsupported(t *testing.T) {
	const huge = 10 << 30
	for want, use := range map[string]func(r *fileRig, fd int64){
		"no room to map 10 GiB of /f": func(r *fileRig, fd int64) { r.call("mmap", 0, huge, protWrite, mapShared, fd, 0) },
		"/f has outgrown the 256 MiB": func(r *fileRig, fd int64) { r.mapFile(fd, huge, 0); r.call("ftruncate", fd, 300<<20) },
		"writable":                    func(r *fileRig, fd int64) { r.call("mprotect", r.mapFile(fd, huge, 0), huge, protWrite) },
		"part of a huge":              func(r *fileRig, fd int64) { r.call("munmap", r.mapFile(fd, huge, 0), 4096) },
		"fixed address":               func(r *fileRig, fd int64) { r.call("mmap", 1<<16, 4096, 0, mapShared|mapFixed, fd, 0) },
		"mapped twice": func(r *fileRig, fd int64) {
			r.mapFile(fd, 4, 0)
			r.at(r.mapFile(fd, 4, protWrite), 1)[0]++
			r.call("exit_group", 1)
		},
	} {
		r := newFileRig(t)
		fd, p := r.open("/f"), r.Processes[0]
		r.write(fd, 0, "data")
		use(r, fd)
		if r.Processes[0].Reap(); p.End.Cause != Unsupported || !strings.Contains(p.End.Detail, want) {
			t.Errorf("got %+v, want to give up with %q", p.End, want)
		}
	}
}

// BenchmarkMsync stores a byte and syncs a whole mapping, as Badger does. Its cost should follow the data.
func BenchmarkMsync(b *testing.B) {
	for _, size := range []int64{1 << 20, 2 << 30} {
		b.Run(plan.Size(size).String(), func(b *testing.B) {
			r := newFileRig(b)
			fd := r.open("/f")
			r.must("ftruncate", fd, size)
			addr := r.mapFile(fd, size, protWrite)
			copy(r.at(addr, 1<<20), strings.Repeat("x", 1<<20))
			for b.Loop() {
				r.at(addr, 1)[0]++
				r.must("msync", addr, size, 4)
			}
		})
	}
}
